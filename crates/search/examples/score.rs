//! Scores ranking on a labelled set: `score TOOLS.jsonl QUERIES.jsonl [SEARCH_FOLDER]`.
//!
//! A tool is `{"name", "description", "params": [{"name", "description"}]}`. A query is `{"query", "tools"}`, where
//! `tools` names the right answers. Ranking is hybrid if `SEARCH_FOLDER` holds the model.

use std::error::Error;
use std::time::Instant;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toolbang_search::{Document, Index, Parameter};

#[derive(Deserialize)]
struct Described {
    name: String,
    description: String,
    #[serde(default)]
    params: Vec<Described>,
}

#[derive(Deserialize)]
struct Query {
    query: String,
    tools: Vec<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [tools, queries, folder @ ..] = arguments.as_slice() else {
        return Err("usage: score TOOLS.jsonl QUERIES.jsonl [SEARCH_FOLDER]".into());
    };
    let documents: Vec<Document> = read_lines(tools)?.into_iter().map(document).collect();
    let queries: Vec<Query> = read_lines(queries)?;
    let index = Index::new(documents.clone(), folder.first().map_or("", String::as_str));

    let began = Instant::now();
    index.prepare()?;
    println!("{} tools prepared in {:.1?}, model: {}", documents.len(), began.elapsed(), index.uses_model());

    let (mut ranks, mut times) = (Vec::new(), Vec::new());
    for Query { query, tools } in &queries {
        let began = Instant::now();
        let positions = index.search(query, 5).positions;
        times.push(began.elapsed());
        ranks.push(positions.iter().position(|&position| tools.contains(&documents[position].name)));
    }
    times.sort_unstable();
    let median = times.get(times.len() / 2).ok_or("there are no queries")?;
    let hits = |within| {
        let hits = ranks.iter().map(|rank| f64::from(rank.is_some_and(|rank| rank < within)));
        100.0 * hits.sum::<f64>() / ranks.iter().map(|_| 1.0).sum::<f64>()
    };
    println!("{} queries: hit@1 {:.1}, hit@5 {:.1}, median {median:.1?}", queries.len(), hits(1), hits(5));
    Ok(())
}

fn read_lines<T: DeserializeOwned>(path: &str) -> Result<Vec<T>, Box<dyn Error>> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    Ok(serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>()?)
}

fn document(Described { name, description, params }: Described) -> Document {
    let parameter = |Described { name, description, .. }| Parameter { name, description, choices: Vec::new() };
    Document { name, description, parameters: params.into_iter().map(parameter).collect() }
}
