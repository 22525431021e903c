//! Finding and masking secrets. Values are put together here, so that this file holds none.

use proptest::{collection::vec, prelude::*, sample::select};
use revdeck::model::secrets::{Masker, PLACEHOLDER, find, is_key_file};

use crate::support::seeded;

/// Random-looking letters and digits.
pub fn noise(length: usize) -> String {
    let alphabet: Vec<char> = ('a'..='z').chain('0'..='9').chain('A'..='Z').collect();
    (1..=length).map(|n| alphabet[(n * 23 + n * n / 7 + length) % alphabet.len()]).collect()
}

pub fn private_key() -> String {
    let body = [noise(64), noise(128)[64..].to_owned(), noise(10) + "=="].join("\n");
    format!("-----BEGIN {0}-----\n{body}\n-----END {0}-----\n", "RSA PRIVATE KEY")
}

fn hidden(text: &str) -> Vec<&str> {
    find(text).into_iter().map(|secret| &text[secret.range]).collect()
}

#[test]
fn marked_tokens_are_found_wherever_they_stand() {
    let tokens = [
        format!("AKIA{}", noise(16).to_uppercase()),
        format!("ghp_{}", noise(36)),
        format!("github_pat_{}_{}", noise(22), noise(59)),
        format!("glpat-{}", noise(20)),
        format!("sk-ant-api03-{}", noise(90)),
        format!("sk-{}", noise(48)),
        format!("sk_live_{}", noise(24)),
        format!("AIza{}", noise(35)),
        format!("xoxb-1234567890-{}", noise(24)),
        format!("eyJ{}.eyJ{}.{}", noise(17), noise(30), noise(43)),
    ];
    for token in tokens {
        for frame in [
            "@",
            "f(\"@\")",
            "+@",
            "-@\r\n",
            "X=@",
            "é@é",
            "Use @.",
            "\"a\\n@\"",
            "a%3D@",
            "https://h/?k=@&b",
        ] {
            assert_eq!(hidden(&frame.replace('@', &token)), [&token], "{frame}");
        }
    }
}

#[test]
fn only_the_value_of_a_telling_name_is_hidden() {
    let frames = [
        "password = \"§\"",
        "DB_PASSWORD=§\r\n",
        "  password: §\n",
        "{\"client_secret\": \"§\"}",
        "\"{\\\"password\\\":\\\"§\\\"}\"",
        "const API_KEY: &'static str = \"§\";",
        "apiKey := `§`",
        "'secret' => '§',",
        "config['api-key'] = b'§'",
        "if password == \"§\":",
        "postgres://app:§@db.internal/app",
        "<password>§</password>",
        "user.setPassword(\"§\");",
        "getenv('DB_PASSWORD', '§')",
        "https://h/?a=b&api_key=§&c=d",
        "\"Server=db;User Id=sa;Password=§;Encrypt=true\"",
        "- name: DB_PASSWORD\n  value: §\n",
        "{\"name\": \"DB_PASSWORD\", \"value\": \"§\"}",
        "<add key=\"DbPassword\" value=\"§\" />",
        "process.env.DB_PASSWORD || '§'",
        "env[\"DB_PASSWORD\"] ?? \"§\"",
        "mysql --password § shop",
        "ENV DB_PASSWORD §\n",
        "CREATE USER app IDENTIFIED BY '§';",
        "curl -u admin:§ https://h",
    ];
    for frame in frames {
        assert_eq!(hidden(&frame.replace('§', "hunter2hunter")), ["hunter2hunter"], "{frame}");
    }
    assert_eq!(hidden("a=1\nspring.datasource.password=sunshine\n"), ["sunshine"]);
    assert_eq!(hidden("password: Sun.771!x\n"), ["Sun.771!x"]);
    assert_eq!(hidden("passphrase = 'owl sock river lamp'"), ["owl sock river lamp"]);
    for frame in [
        "Authorization: Bearer §",
        "token: §",
        "MAPS_KEY=§",
        "#define API_KEY \"§\"",
        "\"Basic §\"",
    ] {
        assert_eq!(hidden(&frame.replace('§', &noise(24))), [noise(24)], "{frame}");
    }
}

#[test]
fn a_plain_word_is_hidden_where_only_a_password_can_stand() {
    let frames = [
        "password = \"§\"",
        "db:\n  password: §\n  port: 5432\n",
        "+  - password: § # for now\r\n",
        "[client]\npassword = §\n\n[server]\n",
        "[sendemail]\n\tsmtpuser = me\n\tpassword = §\n",
        "+    bind_password = §\n+    port = 389\n",
        "\u{feff}db_password=§\n",
        "- name: DB_PASSWORD\n  value: §\n",
        "<password>§</password>",
        "user.setPassword(\"§\");",
        "getenv('DB_PASSWORD', '§')",
        "process.env.DB_PASSWORD || '§'",
        "CREATE USER app IDENTIFIED BY '§';",
        "mysql --password \"§\" shop",
    ];
    for frame in frames {
        for word in ["sunshine", "Dragon", "admin", "let-me-in!"] {
            assert_eq!(hidden(&frame.replace('§', word)), [word], "{frame}");
        }
    }
}

#[test]
fn a_value_is_hidden_on_the_line_after_its_name() {
    let frames = [
        "const password =\n  \"§\";",
        "DB_PASSWORD = (\r\n    '§'\r\n)",
        "password = \\\n\t'§'",
        "+let password =\n+    \"§\";",
        "{\n  \"password\":\n    \"§\"\n}",
        "db:\n  password:\n    §\n  port: 5432",
        "password: >-\n  §\n",
    ];
    for frame in frames {
        for value in ["sunshine", &noise(24)] {
            assert_eq!(hidden(&frame.replace('§', value)), [value], "{frame}");
        }
    }
    assert_eq!(hidden(&format!("apiKey:\n  '{}',", noise(24))), [noise(24)]);
}

#[test]
fn ordinary_code_is_left_alone() {
    let lines = [
        "password = request.form[\"password\"]",
        "password = getpass()",
        "interface Login {\n  password: string\n  user: string\n}",
        "class Login:\n    password: SecretStr\n    user: str\n",
        "create({\n  password: typed\n})",
        "connect(\n    password=typed\n)",
        "def f(typed):\n    password = typed\n",
        "if not password:\n    continue\n",
        "def password():\n    \"Returns\"\n",
        "password:\n  type: string\n",
        "password:\n  minLength: 8\n",
        "password:\n  \"description\": x\n",
        "PASSWORD=\nUSERNAME=alice1\n",
        "let password =\n    read_line2;",
        "<label for=password>Unlock</label>",
        "getenv('DB_PASSWORD', 'none')",
        "password: Required",
        "password = form.password2",
        "        self.password=password_in",
        "docker run -u 1000:1000 app --password $PASSWORD2",
        "rows are identified by primary key",
        "- name: DB_PASSWORD\n  value: ${DB_PASSWORD}",
        "cache_key = \"user_profile_list_v2\"",
        "token = 1979-05-27T07:32:00Z",
        "fields = [\"password\", \"username\", 'password', 'password2']",
        "self.password = password2",
        "password: Option<String>,",
        "secret: Sha256Digest,",
        "PASSWORD = \"password\"",
        "password: \"${DB_PASSWORD}\"",
        "API_KEY=$OPENAI_KEY",
        "api_key: ${{ secrets.KEY }}",
        "password: 'Enter your password'",
        "token = \"identifier\"",
        "Token::Identifier2",
        "SECRET_KEY = DEFAULT_SECRET",
        "private_key = \"/etc/ssl/server.key\"",
        "https://user:password@host/ and http://host:8080/a@b",
        "class=\"sk-fading-circle-with-a-very-long-name-indeed\"",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "if line.startswith(\"-----BEGIN PRIVATE KEY-----\"): return parse(line)",
    ];
    for line in lines {
        assert_eq!(hidden(line), [""; 0], "{line}");
    }
}

#[test]
fn a_private_key_is_hidden_line_by_line_in_any_dress() {
    let key = private_key();
    let body: Vec<&str> = key.lines().skip(1).take(3).collect();
    let each_line =
        |frame: &str| key.lines().map(|line| frame.replace('@', line)).collect::<String>();
    for frame in ["@\n", "@\r\n", "@\\n", "+@\n", "  42 +@\n", "42\t@\n", "    \"@\\n\" +\n"] {
        assert_eq!(hidden(&each_line(frame)), body, "{frame}");
    }
    assert_eq!(hidden(&format!("-{}\n+{}\n", body[0], body[1])), body[..2]);
}

#[test]
fn known_and_earlier_values_are_hidden_without_their_surroundings() {
    let masker = Masker::new(["my own key".to_owned(), "none".to_owned()]);
    let masked =
        masker.mask("password = 'hunter2hunter'\nlogin('hunter2hunter', 'my own key', none)");
    assert_eq!(masked.matches(PLACEHOLDER).count(), 3, "{masked}");
    assert!(!masker.mask("it was hunter2hunter").contains("hunter"));
}

#[test]
fn a_secret_is_found_after_a_megabyte_of_near_misses() {
    let token = format!("ghp_{}", noise(36));
    for near_miss in ["password=", "eyJ-", "key>", "a://"] {
        let text = format!("{} {token}", near_miss.repeat((1 << 20) / near_miss.len()));
        assert_eq!(hidden(&text).last(), Some(&&*token), "{near_miss}");
    }
}

#[test]
fn a_placeholder_depends_on_the_salt() {
    let text = "password = 'hunter2hunter'";
    let masked = |salt| Masker::salted([], salt).mask(text).into_owned();
    assert_eq!(masked("one"), masked("one"));
    assert_ne!(masked("one"), masked("two"));
    assert_ne!(Masker::new([]).mask(text), Masker::new([]).mask(text));
}

#[test]
fn key_files_are_known_by_name() {
    for path in [
        ".env",
        "app/.env.production",
        "prod.env",
        "tls/Server.PEM",
        ".ssh/id_ed25519",
        ".aws/credentials",
    ] {
        assert!(is_key_file(&path.into()), "{path}");
    }
    for path in [".env.example", "id_rsa.pub", "src/key.rs", "src/env.ts", "docs/credentials.md"] {
        assert!(!is_key_file(&path.into()), "{path}");
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn masking_is_reversible_and_keeps_the_lines(picks in vec(0..24usize, 0..20), known in select(vec!["", "é=\"é=\"é"])) {
        let (token, key, line) = (format!("ghp_{}", noise(36)), private_key(), noise(64));
        let scraps = [
            "password", "token", "=", ": ", "\"", "'", "\\", "\n", " ", "é", "://", "@", "a:", "%", "+", "hunter2hunter",
            "Bearer ", "BEGIN PRIVATE KEY", "-----END", "password=\"", PLACEHOLDER, &token, &key, &line,
        ];
        let text: String = picks.into_iter().map(|pick| scraps[pick]).collect();
        let masker = Masker::new([known.to_owned()]);
        let masked = masker.mask(&text);
        prop_assert_eq!(masker.unmask(&masked), &*text);
        prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
        prop_assert!(masked.split(' ').all(|word| word != token));
    }
}
