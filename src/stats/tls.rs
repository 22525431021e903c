//! Which PostgreSQL servers are trusted over TLS.

use std::{path::Path, sync::Arc};

use rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Debug)]
struct Trust {
    /// None takes any certificate.
    issuers: Option<Arc<dyn ServerCertVerifier>>,
    /// A self-signed server shows the very certificate that the user has named.
    named: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

/// Trusts the certificates in the file `roots`, else those of the system if it `verifies`.
pub(super) fn connector(verifies: bool, roots: Option<&Path>) -> Result<MakeRustlsConnect, String> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only cc")]
    let provider = Arc::new(crypto::ring::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let mut trust = Trust { issuers: None, named: Vec::new(), algorithms };
    if let Some(file) = roots {
        let unreadable = |why: String| format!("cannot use sslrootcert {}: {why}", file.display());
        let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
        trust.named = read.map_err(|error| unreadable(error.to_string()))?;
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(trust.named.clone());
        let issuers = WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone());
        let issuers = issuers.build().map_err(|_| unreadable("it holds no certificate".into()))?;
        trust.issuers = Some(issuers);
    } else if verifies {
        let system = rustls_platform_verifier::Verifier::new(provider.clone());
        trust.issuers = Some(Arc::new(system.map_err(|error| error.to_string())?));
    }
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?.dangerous();
    let config = builder.with_custom_certificate_verifier(Arc::new(trust)).with_no_client_auth();
    Ok(MakeRustlsConnect::new(config))
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match &self.issuers {
            Some(issuers) if self.named.iter().all(|named| named != shown) => {
                issuers.verify_server_cert(shown, chain, name, ocsp, now)
            }
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
