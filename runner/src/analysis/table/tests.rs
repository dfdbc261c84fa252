use super::*;

/// The rows of a table with the columns `model` and `score`, or the whole error.
fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<String>, String> {
    let column =
        |name: &str| Column { name: name.into(), required: true, option: Some("--option") };
    let mut rows = Vec::new();
    let source = Source::new("f".into(), Box::new(Cursor::new(bytes.into())));
    let read = source.and_then(|source| {
        source.read(&[column("model_name"), column("score")], |row| {
            let score = row.number(1)?;
            rows.push(format!("{} {score}", row.name(0)?));
            Ok(())
        })
    });
    read.map(|_| rows).map_err(|error| format!("{error:#}"))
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
        ("PK\x03\x04\x14\0\0", "it is a workbook"),
        (
            "Title\nname,score\na,1\n",
            r#"line 2: there is no column "model_name", only "name", "score"; name the right one with --option"#,
        ),
        ("model_name,Score,SCORE\na,1,2\n", r#"columns 2 and 3 are both "score""#),
        (
            "model_name,score\r\n\r\na,1\r\n\r\nb,4%\r\n",
            r#"line 5: column "score": "4%" is not a number"#,
        ),
        ("model_name,score\n\"a\nb\",1\n\n\"c\nd\",x", "line 5: column"),
        ("model_name,score\na,1\n,2\n", r#"line 3: the column "model_name" has no value"#),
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
        (r#"[{"model_name":"a","score":1}"#, "f: EOF while parsing a list at line 1"),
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
fn text_past_the_sample_is_held_to_the_same_encoding() {
    let mut bytes =
        format!("model_name,score\n{}", "ééééééééééééééééééé,1\n".repeat(2000)).into_bytes();
    assert_eq!(read(bytes.clone()).unwrap()[1999], "ééééééééééééééééééé 1");
    bytes.extend(b"caf\xe9,1\n");
    assert_eq!(read(bytes).unwrap_err(), format!("f, line 2002: {NOT_UTF8}"));
}

#[test]
fn an_endless_row_is_refused() {
    let start = format!("model_name,score\n{}", "a,1\n".repeat(200));
    for start in [start, "{\"model_name\":\"".into()] {
        let source =
            Source::new("f".into(), Box::new(Cursor::new(start).chain(io::repeat(b'x')))).unwrap();
        let error = source.read(&[], |_| Ok(())).unwrap_err();
        assert!(format!("{error:#}").contains(ROW_TOO_LONG), "{error:#}");
    }
}
