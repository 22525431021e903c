//! A real handshake. Only Linux takes its authorities from `SSL_CERT_FILE`.

use std::{
    io::{self, Write},
    net::TcpListener,
    sync::Arc,
    thread,
};

use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, pem::PemObject},
};

use crate::config::{assert_says, repo_with_vars};

/// Self-signed, for 127.0.0.1, until 2120. Its Ed25519 key is 32 sevens.
const CERTIFICATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/llm/loopback.crt");
const PKCS8_HEADER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const STREAM: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"ready\"},\
                      \"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";

#[test]
fn a_server_is_used_only_if_its_certificate_is_trusted_and_names_it() {
    let port = serve();
    let ask = |host: &str| {
        let url = format!("https://{host}:{port}/v1");
        let vars = [
            ("AGENT_MODEL", "secure/model"),
            ("AGENT_PROVIDER_BASE_URL", &url),
            ("SSL_CERT_FILE", CERTIFICATE),
        ];
        String::from_utf8(repo_with_vars(&vars).revdeck(&["doctor", "--ask-model"]).stdout).unwrap()
    };
    assert_says(ask("127.0.0.1"), &["it answers"]);
    let refusal = ask("localhost");
    assert_says(&refusal, &["is not trusted", "SSL_CERT_FILE"]);
    assert!(!refusal.contains("tries"), "{refusal}");
}

fn serve() -> u16 {
    let key = PrivatePkcs8KeyDer::from([PKCS8_HEADER, &[7; 32]].concat());
    let chain = vec![CertificateDer::from_pem_file(CERTIFICATE).unwrap()];
    #[expect(deprecated, reason = "ring is the only provider that revdeck is built with")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ServerConfig::builder_with_provider(provider.into());
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    let config = builder.with_no_client_auth().with_single_cert(chain, key.into());
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut tls = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            // A client that refuses the certificate hangs up, which is no fault of ours.
            let _ = answer(&mut tls);
        }
    });
    port
}

fn answer(tls: &mut (impl io::Read + Write)) -> io::Result<u64> {
    tls.read_exact(&mut [0; 4])?;
    write!(tls, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{STREAM}", STREAM.len())?;
    tls.flush()?;
    io::copy(tls, &mut io::sink())
}
