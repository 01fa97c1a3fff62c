//! Ranking without a model.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use toolbang_search::{Document, Index, Parameter};

fn document(name: &str, description: &str) -> Document {
    Document { name: name.into(), description: description.into(), parameters: Vec::new() }
}

fn search(documents: &[Document], query: &str, limit: usize) -> Vec<String> {
    let ranking = Index::new(documents.to_vec(), "no-such-folder").search(query, limit);
    assert!(ranking.model_error.is_none());
    ranking.positions.into_iter().map(|position| documents[position].name.clone()).collect()
}

#[track_caller]
fn assert_firsts(tools: &[(&str, &str)], cases: &[(&str, &str)]) {
    let documents: Vec<_> = tools.iter().map(|(name, description)| document(name, description)).collect();
    for (query, expected) in cases {
        assert_eq!(search(&documents, query, 1), [*expected], "{query}");
    }
}

#[test]
fn words_match_whatever_their_form() {
    assert_firsts(
        &[
            ("parseHTTPHeader", "Read one line."),
            ("db-migrate", "Apply pending migrations."),
            ("pulls", "List the open requests on GitHub."),
            ("video", "Upload to youtube."),
            ("menu", "Print the Café's résumé."),
            ("cluster", "Restart Kubernetes pods."),
            ("links", "Check URLs."),
        ],
        &[
            ("http headers", "parseHTTPHeader"),
            ("MIGRATING", "db-migrate"),
            ("ｍｉｇｒａｔｅ", "db-migrate"),
            ("github", "pulls"),
            ("YouTube", "video"),
            ("cafe", "menu"),
            ("cafe\u{301}", "menu"),
            ("kubernets", "cluster"),
            ("kube", "cluster"),
            ("url", "links"),
        ],
    );
}

#[test]
fn text_is_found_in_any_script() {
    assert_firsts(
        &[
            ("thai-mail", "ส่งอีเมลถึงลูกค้าทุกคน"),
            ("thai-backup", "สำรองฐานข้อมูลไปยังคลาวด์"),
            ("chinese-backup", "备份生产数据库到S3存储"),
            ("chinese-tax", "计算订单的税"),
            ("japanese", "ステージングにデプロイする"),
            ("korean", "서버를 재시작합니다"),
            ("russian", "Создать резервную копию базы"),
            ("arabic", "إرسال الفَاتُورَة إلى العميل"),
            ("hindi", "ग्राहकों को संदेश भेजें"),
            ("greek", "Έλεγχος ορθογραφίας"),
            ("german", "Startet die Produktionsdatenbanksicherung"),
            ("khmer", "បម្រុងទុកទិន្នន័យ"),
        ],
        &[
            ("อีเมล", "thai-mail"),
            ("ฐานข้อมูล", "thai-backup"),
            ("请帮我备份数据库", "chinese-backup"),
            ("s3", "chinese-backup"),
            ("税", "chinese-tax"),
            ("デプロイ", "japanese"),
            ("ﾃﾞﾌﾟﾛｲ", "japanese"),
            ("서버", "korean"),
            ("РЕЗЕРВНАЯ копия", "russian"),
            ("فاتورة", "arabic"),
            ("ग्राहक", "hindi"),
            ("ΕΛΕΓΧΟΣ", "greek"),
            ("Datenbank", "german"),
            ("ទិន្នន័យ", "khmer"),
        ],
    );
}

#[test]
fn small_words_and_their_order_tell_tools_apart() {
    assert_firsts(
        &[
            ("down", "Bring the stack down."),
            ("up", "Bring the stack up."),
            ("a", "Convert JSON to YAML."),
            ("b", "Convert YAML to JSON."),
        ],
        &[("stack up", "up"), ("stack down", "down"), ("json to yaml", "a"), ("yaml to json", "b")],
    );
}

#[test]
fn an_exact_name_comes_first() {
    assert_firsts(
        &[("run-test-run", "Run test, run test."), ("run_test", "Other."), ("run-test", "Other."), ("who", "Other.")],
        &[("run_test", "run_test"), (" run-test\n", "run-test"), ("Run Test", "run-test"), ("who", "who")],
    );
}

#[test]
fn a_name_outweighs_a_description_which_outweighs_a_parameter() {
    let parameter = Parameter { name: "kind".into(), description: "Which".into(), choices: vec!["invoice".into()] };
    let documents = [
        Document { parameters: vec![parameter], ..document("a-tool", "Print papers.") },
        document("b-tool", "Print invoices."),
        document("c-invoice", "Print papers."),
    ];
    assert_eq!(search(&documents, "invoice", 5), ["c-invoice", "b-tool", "a-tool"]);
}

#[test]
fn ties_go_by_name() {
    let documents = ["z", "x", "y"].map(|name| document(name, "Build the site."));
    assert_eq!(search(&documents, "build", 2), ["x", "y"]);
}

#[test]
fn what_does_not_match_is_left_out() {
    let documents = [document("deploy", "Ship the release for ticket1234.")];
    for query in ["", "  ", "?!", "the", "giraffe", "ticket1235"] {
        assert_eq!(search(&documents, query, 5), [""; 0], "{query}");
    }
}

#[test]
fn only_the_start_of_a_huge_query_is_read() {
    let documents = [document("first", "Deploy."), document("last", "Migrate.")];
    assert_eq!(search(&documents, &format!("deploy {} migrate", "界".repeat(1_000_000)), 5), ["first"]);
}

#[test]
fn a_changed_list_is_searched_at_once_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let before = Index::new(vec![document("tool", "Feed giraffes.")], folder.path());
    before.prepare().unwrap();
    let after = before.with_documents(vec![document("tool", "Feed zebras.")]);
    assert_eq!(before.search("giraffe", 5).positions, [0]);
    assert_eq!(after.search("giraffe", 5).positions, [0; 0]);
    assert_eq!(after.search("zebra", 5).positions, [0]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_ranks_the_same_in_any_order_and_under_any_limit(
        descriptions in prop::collection::vec("([a-cA-C]{1,5} |\\PC){0,12}", 0..8),
        query in "([a-cA-C]{1,5} |\\PC){0,6}",
        limit in 0..10_usize,
    ) {
        let mut documents: Vec<_> =
            descriptions.iter().enumerate().map(|(n, text)| document(&format!("tool{n}"), text)).collect();
        let mut expected = search(&documents, &query, usize::MAX);
        expected.truncate(limit);
        documents.reverse();
        prop_assert_eq!(search(&documents, &query, limit), expected);
    }
}
