use proptest::prelude::*;

use super::*;

fn knowing(file: &str) -> Secrets {
    Secrets::among(assignments(file))
}

#[test]
fn a_value_is_masked_however_it_is_printed() {
    let secrets = knowing(
        "# keys\r\nexport HF_TOKEN=hf_Zq81LmXw40PbTy77Kd # mine\r\nnonsense\nDB_PASSWORD = 'p@ss w/\"rd'\n\
         DATABASE_URL=\"postgres://ada:open%21sesame@db/x\"\nMAX_TOKENS=1000000\nAPI_KEY=none\nSCORE_KEY=val_accuracy\n\
         SLACK_WEBHOOK=https://hooks.example.com/services/T0Q1/x8Lw2Rv7Nc5Jh3\n",
    );
    for (printed, stored) in [
        ("['--token', 'hf_Zq81LmXw40PbTy77Kd'] é", "['--token', '***'] é"),
        ("hf_Zq81LmXw40P... and ...LmXw40PbTy77Kd", "***... and ...***"),
        ("p@ss w/\"rd p%40ss%20w%2F%22rd p%40ss+w%2F%22rd p@ss w/\\\"rd", "*** *** *** ***"),
        ("password open!sesame for ada", "password *** for ada"),
    ] {
        assert_eq!(secrets.mask(printed), stored);
    }
    let plain = "none of 1000000 val_accuracy at https://hooks.example.com/help";
    assert!(matches!(secrets.mask(plain), Cow::Borrowed(_)));
}

#[test]
fn an_address_loses_its_credentials_and_nothing_else() {
    for (printed, stored) in [
        ("redis://:p@ss@host:1/0", "redis://***@host:1/0"),
        ("(https://abc@example.com/a@b)", "(https://***@example.com/a@b)"),
        ("url: /v1?key=0123456789abcdef&n=2 (x)", "url: /v1?key=***&n=2 (x)"),
        (
            "\"?X-Amz-Credential=a%2Fb&amp;X-Amz-Date=1&X-Amz-Signature=ff\"",
            "\"?X-Amz-Credential=***&amp;X-Amz-Date=1&X-Amz-Signature=***\"",
        ),
        ("?access_token=abc,1", "?access_token=***,1"),
    ] {
        assert_eq!(knowing("").mask(printed), stored);
    }
    let plain = "ssh://git@host/a https://host:80?to=a@b.c&key=name&max_tokens=5 a@b";
    assert_eq!(knowing("").mask(plain), plain);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_stream_is_masked_wherever_its_reads_end(
        secret in "[A-Z][a-zA-Z0-9]{20,40}",
        around in "[ é\n\r,.]{0,20}",
        cut in 0_usize..80,
    ) {
        let text = format!("{around}{secret}{around}");
        let (first, second) = text.as_bytes().split_at(cut.min(text.len()));
        let mut copy = Vec::new();
        knowing(&format!("TOKEN={secret}")).copy(first.chain(second), &mut copy).unwrap();
        prop_assert_eq!(String::from_utf8(copy).unwrap(), format!("{around}***{around}"));
    }
}
