# Single checks, in scenarios that otherwise apply, that need what a server of scripts does not have.
server:
  # A tool that depends on a capability of the client, such as sampling.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # Resources.
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
