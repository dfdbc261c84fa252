use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// The rows of a table with the columns `model` and `score`, or the whole error.
fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<String>, String> {
    let column = |name| Column::new(name, "--option");
    let mut rows = Vec::new();
    let source = Source::new("f".into(), Box::new(Cursor::new(bytes.into())));
    let read = source.and_then(|source| {
        source.read(&[column("model_name"), column("score")], |row| {
            let score = row.number(1, &[])?;
            rows.push(format!("{} {score}", row.text(0)));
            Ok(())
        })
    });
    read.map(|()| rows).map_err(|error| format!("{error:#}"))
}

const CLEAN: &str = "model_name,score\ncafé,0.5\nb,1.25\nc,\n";

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", CLEAN.replace(',', "\t"))
            .encode_utf16()
            .flat_map(to_bytes)
            .collect::<Vec<u8>>()
    };
    let semicolons = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', ",\n") + ",,\n,,\n",
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "|"),
        "| model_name | score |\n|:---|--: |\n| café | 0.5 |\n| b | 1.25 |\n| c | |\n".into(),
        CLEAN.replace("é", "e\u{301}"),
        CLEAN.replace("model_name,score", "Model Name,SCORE"),
        CLEAN.replace("c,\n", "c,NA"),
        format!("Score by model name,\n,\n{CLEAN}"),
        format!("Score by model, as of May\n\n{semicolons}"),
        format!("# exported\nsep=;\n{semicolons}"),
        semicolons,
        "model_name\tscore\tprompt\ncafé\t0.5\tis it a, b, or c?\nb\t1.25\tx, y; z | w\nc\t\tone, two, three\n".into(),
        "\"score\", \"model_name\"\r\n\"0.5\", \"café\"\r\n\"1.25\", \"b\"\r\n\"\", \"c\"\r\n".into(),
        "note,model_name,score\n\"a, \"\"b\"\"\nc\",café,0.5\nit's,b,1.25\n'so,c,\n".into(),
        "{\"Model_Name\":\"caf\\u00e9\",\"score\":0.5}\r\n\n{\"score\":\"1.25\",\"x\":[{}],\"Model_Name\":\"b\"}\n\
         {\"Model_Name\":\"c\",\"score\":NaN}"
            .into(),
        r#"[ {"model_name":"café","score":0.5}, {"model_name":"b","score":1.25}, {"model_name":"c","score":null}]"#.into(),
        r#"[{"model_name":"café","score":0.5}, {"model_name":"b","score":1.25}, {"model_name":"c","score":NaN}]"#.into(),
        r#"{"model_name":{"3":"café","7":"b","9":"c"},"x":[1],"score":{"7":1.25,"3":0.5}}"#.into(),
        r#"{"model_name":["café","b","c"],"score":[0.5,1.25,NaN],"note":["other", "length"],"by":"me"}"#.into(),
        r#"{"0":{"model_name":"café","score":0.5},"1":{"model_name":"b","score":1.25},"2":{"model_name":"c","score":null}}"#.into(),
        r#"{"columns":["score","model_name"],"index":[0,1,2],"data":[[0.5,"café"],[1.25,"b"],[null,"c"]]}"#.into(),
        r#"{"score":9,"log":[{"model_name":"café","score":0.5},{"model_name":"b","score":1.25},{"model_name":"c","score":null}],"z":[{}]}"#
            .replace(',', ",\n"),
        "model_name,score,note\rcafé,0.5,\"two\nlines\"\rb,1.25,\rc,,\r".into(),
        "model_name,score,note\ncafé,0.5,stray\rreturn\nb,1.25,\nc,,\n".into(),
        "{\"model_name\":\"café\",\"score\":0.5}\r{\"model_name\":\"b\",\"score\":1.25}\r\n{\"model_name\":\"c\",\"score\":null}\r".into(),
        CLEAN.replace("b,", "model_name,score\nb,"),
    ];
    let windows = encoding_rs::WINDOWS_1252.encode(CLEAN).0.into_owned();
    for bytes in texts.map(String::into_bytes).into_iter().chain([
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        windows,
    ]) {
        let expected = ["café 0.5", "b 1.25", "c NaN"].map(String::from).to_vec();
        assert_eq!(read(bytes.clone()), Ok(expected), "{:?}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    let cases = [
        ("", "cannot read f: it is empty"),
        ("PAR1\x15\0", "the Parquet file is damaged or cut short"),
        ("model_name,score\na,4 ms\n", "with no unit"),
        ("PK\x03\x04\x14\0\0", "like a workbook"),
        (
            "Title\nname,score\na,1\n",
            r#"line 2: there is no column "model_name", only "name", "score"; name the right one with --option"#,
        ),
        ("model_name,Score,SCORE\na,1,2\n", r#"columns 2 and 3 are both "score""#),
        (
            "model_name,score\r\n\r\na,1\r\n\r\nb,4%\r\n",
            r#"line 5: column "score": "4%" differs from the first number"#,
        ),
        ("model_name,score\n\"a\nb\",1\n\n\"c\nd\",x", "line 5: column"),
        (
            "model_name,score\r\ra,1\r\rb,x\r",
            r#"line 5: column "score": "x" is not a number; if it means no value, add --skip x"#,
        ),
        (
            "model_name,score\na,1\nb,0,5\nc,1\n",
            "line 3: the row has 3 fields, but the header has 2",
        ),
        ("model_name,score\na,1\nb,1\nc", "line 4: the row has 1 field,"),
        (
            "model_name,score,note\na,1,x\nb,1,\"so\nc,1,x\n",
            "line 3: a quote opens here and is never closed",
        ),
        (
            "model_name\tscore\na\t7\nb\t1,250\n",
            r#"line 3: the mark in "1,250" is ambiguous; write 1250 if"#,
        ),
        ("model_name;score\na;950\nb;1.250\n", r#"line 3: the mark in "1.250" is ambiguous"#),
        ("```csv\nmodel_name,score\na,1\n```\n", "code fence"),
        (
            "model_name;score\na;0,5\nb;1.250\n",
            r#"line 3: column "score": "0,5" and "1.250" cannot both"#,
        ),
        (
            "{\"model_name\":\"a\",\"score\":1}\n\n{\"model_name\":\"b\"}\n",
            r#"line 3: the key "score" is missing"#,
        ),
        (
            "{\"model_name\":\"a\",\"score\":1}\n{\"model_name\":\n",
            "line 2: EOF while parsing a value at column",
        ),
        (r#"[{"model_name":"a","score":1},{"model_name":"b","score":[1]}]"#, "element 2: column"),
        (r#"[{"model_name":"a","score":1}"#, "element 1: the array is never closed"),
        (
            "\n[{\"model_name\":\"a\",\"score\":1},\n{\"score\"\n1}]",
            "element 2: expected `:` at line 4",
        ),
        (r#"[{"model_name":"a","score":1},]"#, "element 2: there is nothing after the comma"),
        (
            r#"[{"score":1},{"model_name":"a","score":1}]"#,
            r#"element 1: the key "model_name" is missing"#,
        ),
        (r#"[{"model_name":"a","score":1}] [{}]"#, "text follows the array"),
        (r#"[{"model_name":"a","score":1}}"#, "'}' follows where a comma"),
        (r#"[["a", 1]]"#, "names no columns"),
        (
            r#"{"model_name":["a","b"],"score":[1]}"#,
            r#""score" has 1 value, and a list before it 2"#,
        ),
        (r#"{"model_name":{"0":"a","0":"b"},"score":{"0":1}}"#, "two values for the row"),
        (r#"{"model_name":{"0":"a","1":"b"},"score":{"0":1,"1":"x"}}"#, "f, row 2: column"),
        (r#"{"name":{"0":"a"},"mark":{"0":1}}"#, r#"only "index", "name", "mark""#),
        (r#"{"columns":["model_name","score"],"data":[["a",1],["b"]]}"#, r#"element 2 of "data""#),
        ("{\n\"model_name\": \"a\"\n}\n{\n}", "trailing characters at line 4"),
    ];
    for (text, expected) in cases {
        let error = read(text).unwrap_err();
        assert!(error.contains(expected), "{text:?} gave {error}");
    }
}

#[test]
fn one_plain_decimal_comma_settles_the_doubtful_ones() {
    assert_eq!(read("model_name\tscore\na\t1,250\nb\t0,5\n").unwrap(), ["a 1.25", "b 0.5"]);
}

#[test]
fn thousands_separators_are_read_where_they_can_be_nothing_else() {
    let scores = |cells: &str| {
        let rows: String = cells.split('|').map(|cell| format!("a\t{cell}\n")).collect();
        read(format!("model_name\tscore\n{rows}")).map(|rows| rows.join("|").replace("a ", ""))
    };
    for (cells, expected) in [
        ("1,012.60|5.4|-2,000", "1012.6|5.4|-2000"),
        ("1.012,60|5,4|2.000", "1012.6|5.4|2000"),
        ("1,000,000|1,000|1.250", "1000000|1000|1.25"),
        ("0.5|12,000", "0.5|12000"),
        ("1 012,6|1\u{a0}000|1\u{202f}000\u{202f}000", "1012.6|1000|1000000"),
        ("1'012.6|−1’000", "1012.6|-1000"),
    ] {
        assert_eq!(scores(cells).as_deref(), Ok(expected));
    }
    for cells in ["1,000|1,000,000", "0,5|1,012.60", "0.5|1,25", "12,34.5", "0,123.4", "1 2"] {
        assert!(!scores(cells).unwrap_err().contains("--skip"), "{cells}");
    }
}

#[test]
fn text_past_the_sample_is_held_to_the_same_encoding() {
    let mut bytes =
        format!("model_name,score\n{}", "ééééééééééééééééééé,1\n".repeat(2000)).into_bytes();
    assert_eq!(read(bytes.clone()).unwrap()[1999], "ééééééééééééééééééé 1");
    bytes.extend(b"caf\xe9,1\n");
    assert_eq!(read(bytes).unwrap_err(), format!("f, line 2002: {NOT_UTF8}"));
}

#[test]
fn nothing_in_an_unused_key_matters() {
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    let values = [r#""half \ud83d""#, "1e999", "NaN", "[-Infinity]", r#""NaN \"]}, \\""#, &deep];
    let members = values.map(|value| format!(r#""x":{value}"#));
    for odd in members.into_iter().chain([r#""\ud83d":1"#.into(), r#""x":1,"x":2"#.into()]) {
        let row = format!(r#"{{{odd},"model_name":"a","score":1}}"#);
        let columns = format!(r#"{{{odd},"model_name":["a","a"],"score":[1,1]}}"#);
        for text in [format!("{row}\n{row}"), format!("[{row},{row}]"), columns] {
            assert_eq!(read(text.clone()), Ok(vec!["a 1".into(); 2]), "{text}");
        }
        assert_eq!(read(row), Ok(vec!["a 1".into()]));
    }
}

#[test]
fn bytes_that_are_not_text_matter_only_in_a_used_key() {
    let start = "{\"model_name\":\"é\",\"score\":1}\n".repeat(3000).into_bytes();
    let with = |last: &[u8]| read([&start, last].concat()).map(|rows| rows.len());
    assert_eq!(with(b"{\"model_name\":\"a\",\"score\":1,\"x\":\"\xe9\"}"), Ok(3001));
    assert_eq!(
        with(b"{\"model_name\":\"\xe9\",\"score\":1}"),
        Err(format!("f, line 3001: {NOT_UTF8}"))
    );
}

#[test]
fn a_whole_number_is_one_key_however_it_is_written() {
    let keys = |text: &str| {
        let mut keys = Vec::new();
        let source = Source::new("f".into(), Box::new(Cursor::new(text.to_owned()))).unwrap();
        let visit = |row: &mut Row| {
            keys.push(row.key(0).into_owned());
            Ok(())
        };
        source.read(&[Column::new("id", "--id")], visit).unwrap();
        keys.join(" ")
    };
    assert_eq!(
        keys("id\n2.0\n-30.00\n20\n1.10\nv1.0\n.0\n\"1,000\"\n"),
        "2 -30 20 1.10 v1.0 .0 1,000"
    );
    assert_eq!(keys("id\n2.000e+00\n1.2E+01\n2.5e+00\n12e3\n+49\n"), "2 12 2.5e+00 12e3 +49");
    assert_eq!(keys("x;id\na;2,0\na;2.0\na;2.000\n"), "2 2 2.000");
}

#[test]
fn a_crlf_that_is_split_between_reads_is_one_line_end() {
    let mut text = String::new();
    let pieces = Cursor::new("a\r").chain(Cursor::new("\n")).chain(Cursor::new("b\r\r\nc"));
    LineFeeds::new(pieces).read_to_string(&mut text).unwrap();
    assert_eq!(text, "a\nb\n\nc");
}

#[test]
fn an_endless_row_is_refused() {
    let table = format!("model_name,score\n{}", "a,1\n".repeat(200));
    for (start, limit) in [
        (table.as_str(), ROW_TOO_LONG),
        ("{}\n{}\n{\"model_name\":\"", ROW_TOO_LONG),
        ("[{},{\"model_name\":\"", ROW_TOO_LONG),
        ("{\"model_name\":\"", "the limit of 128 MiB"),
    ] {
        let endless = Cursor::new(start.to_owned()).chain(io::repeat(b'x'));
        let source = Source::new("f".into(), Box::new(endless));
        let error = source.and_then(|source| source.read(&[], |_| Ok(()))).unwrap_err();
        assert!(format!("{error:#}").contains(limit), "{error:#}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_json_layout_gives_the_same_rows(
        rows in prop::collection::vec((r#"[\[\]{}:,"\\aN]{1,8}"#, -9..9), 1..6),
    ) {
        let (names, scores): (Vec<_>, Vec<_>) = rows.iter().cloned().unzip();
        let objects: Vec<_> = (rows.iter())
            .map(|(name, score)| json!({"model_name": name, "score": score, "x": [{name: name}]}))
            .collect();
        let expected: Vec<_> = rows.iter().map(|(name, score)| format!("{name} {score}")).collect();
        for text in [
            objects.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
            format!("{:#}", json!(objects)),
            json!({"data": objects}).to_string(),
            format!("{:#}", json!({"model_name": names, "score": scores})),
            json!({"columns": ["model_name", "score"], "data": rows}).to_string(),
        ] {
            prop_assert_eq!(read(text.clone()), Ok(expected.clone()), "{}", text);
        }
    }

    #[test]
    fn json_that_is_cut_short_is_refused(name in r#"[\[\]{}:,"\\a]{0,6}"#, cut in any::<prop::sample::Index>()) {
        let row = json!({"model_name": name, "score": 1});
        for text in [json!([row, row]).to_string(), json!({"data": [row, row]}).to_string()] {
            let text = &text[..cut.index(text.len())];
            prop_assert!(read(text).is_err(), "{}", text);
        }
    }
}
