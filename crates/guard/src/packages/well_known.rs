//! Names that need no repository to vouch for them. All are normalized.

use toolbang_shell::Names;
use toolbang_shell::packages::Registry;

/// Packages that people commonly fetch and run without declaring them.
pub(super) fn launchers(registry: Registry) -> Names {
    Names(match registry {
        Registry::Npm => {
            "@angular/cli @biomejs/biome @eslint/create-config @modelcontextprotocol/inspector @nestjs/cli \
             @playwright/test bun corepack create-astro create-expo create-expo-app create-hono create-next-app create-nuxt \
             create-playwright create-react-app create-react-router create-svelte create-t3-app create-tauri-app \
             create-turbo create-vite create-vue degit deno depcheck eslint http-server jest knip markdownlint-cli \
             markdownlint-cli2 node npm npm-check-updates nuxi only-allow oxlint playwright pnpm prettier prisma publint \
             rimraf serve shadcn storybook sv ts-node tsx turbo typescript update-browserslist-db vercel vite vitest \
             wrangler yarn"
        }
        Registry::PyPi => {
            "bandit black build codespell cookiecutter copier flake8 hatch httpie ipython isort jupyter jupyterlab \
             maturin mkdocs mypy nox pdm pip pip-audit pip-tools pipx poetry pre-commit pylint pyright pytest ruff tox \
             twine ty uv yamllint"
        }
        Registry::Crates => "",
    })
}

/// Much-used packages. A name one slip away from these is suspect, and they themselves are not,
/// which is why real neighbours (`preact`, `react`) are both here.
pub(super) fn libraries(registry: Registry) -> Names {
    Names(match registry {
        Registry::Npm => {
            "acorn ajv angular antd archiver argon2 astro async autoprefixer axios babel-loader bcrypt bcryptjs \
             body-parser bootstrap boxen buffer bullmq canvas chai chalk chart.js cheerio chokidar classnames clsx \
             color colord colors commander compression concurrently config cookie cookie-parser cookies core-js cors \
             cross-env cross-spawn crypto-js css-loader cypress date-fns dayjs debug discord.js dompurify dotenv \
             dotenvx drizzle-kit drizzle-orm echarts electron enquirer esbuild execa express fast-glob fastify firebase \
             form-data formik framer-motion fs-extra glob globby graphql handlebars helmet hono husky i18next immer \
             immutable inquirer ioredis jotai jquery js-yaml jsdoc jsdom jsonwebtoken jszip katex knex leaflet \
             lint-staged lodash lodash-es lucide-react luxon marked matcha mathjs md5 memoize memoizee mermaid minimatch \
             minimist mkdirp mocha moment mongodb mongoose morgan mssql multer mysql mysql2 nanoid next next-auth nock \
             node-fetch nodemailer nodemon nuxt openai parcel passport picocolors pinia pino postcss preact prompt \
             prompts prop-types puppeteer rambda ramda react react-dnd react-dom react-hook-form react-icons react-native \
             react-redux react-router react-router-dom recharts redis redux remark request rollup rxjs sass semver \
             sequelize sharp sinon socket.io sqlite sqlite3 stripe styled-components superagent supertest svelte swiper \
             tailwind-merge tailwindcss terser three through through2 trough tslib tslint tslog tsup typeorm underscore undici \
             uuid validator vue vue-router vuex webpack webpack-cli winston xlsx yaml yargs zod zustand"
        }
        Registry::PyPi => {
            "aiofile aiofiles aiohttp alembic anthropic anyio arrow asyncpg attrs authlib bcrypt beautifulsoup4 boto3 \
             botocore cattrs celery certifi chardet cchardet click colorama coverage cryptography cython dask dataset datasets \
             django djangorestframework docker duckdb faker fastai fastapi flair flask gevent gradio grpcio gunicorn \
             h5py httpx hypothesis jinja2 jsonschema keras langchain loguru lxml markdown marshmallow matplotlib \
             networkx nltk numba numpy openai opencv-python openpyxl orjson packaging pandas paramiko pendulum pillow \
             playwright plotly polars protobuf psutil psycopg psycopg2 psycopg2-binary pyaml pyarrow pydantic pygame \
             pyjwt pymongo pymssql pymysql pyright pyspark pytest-asyncio pytest-cov pytest-mock python-dateutil \
             python-dotenv pytz pyyaml redis regex requests rich scapy scikit-learn scipy scrapy seaborn selenium \
             setuptools simpy spacy sphinx sqlalchemy starlette streamlit stripe structlog sympy tenacity tensorflow \
             tiktoken toml tomli torch torchvision tornado tqdm transformers typer types-requests typing-extensions \
             ujson unicorn urllib3 uvicorn virtualenv websockets werkzeug wheel xgboost"
        }
        Registry::Crates => {
            "actix-web anyhow async-trait axum base64 bincode bitflags bytes chrono clap criterion crossbeam crossterm \
             dashmap diesel env-logger futures hyper image indexmap indicatif itertools lazy-static libc once-cell \
             parking-lot proc-macro2 proptest prost quote rand ratatui rayon regex reqwest ripgrep rusqlite rustix \
             rustls semver serde serde-json serde-yaml smallvec sqlx tempfile thiserror tokio tokio-util toml tonic \
             tower tracing tracing-subscriber uuid walkdir wasm-bindgen"
        }
    })
}

/// The packages that provide a program of another name.
pub(super) fn provider(registry: Registry, program: &str) -> Option<&'static str> {
    Some(match (registry, program) {
        (Registry::Npm, "tsc" | "tsserver") => "typescript",
        (Registry::Npm, "biome") => "@biomejs/biome",
        (Registry::Npm, "changeset") => "@changesets/cli",
        (Registry::Npm, "ng") => "@angular/cli",
        (Registry::Npm, "nest") => "@nestjs/cli",
        (Registry::Npm, "cdk") => "aws-cdk",
        (Registry::Npm, "cap") => "@capacitor/cli",
        (Registry::Npm, "svelte-kit") => "@sveltejs/kit",
        (Registry::Npm, "tauri") => "@tauri-apps/cli",
        (Registry::Npm, "commitlint") => "@commitlint/cli",
        (Registry::Npm, "babel") => "@babel/cli",
        (Registry::Npm, "docusaurus") => "@docusaurus/core",
        (Registry::Npm, "vsce") => "@vscode/vsce",
        _ => return None,
    })
}
