//! An input is a model server's status and headers and, after a NUL byte, the body. It is served on
//! loopback, so that it passes through all that a real answer does.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{LazyLock, Mutex},
    thread,
};

use bstr::ByteSlice;
use revdeck::{
    llm::{Conversation, Model, Models},
    model::{Locked, visible_line},
    net::runtime,
};
use tokio_util::sync::CancellationToken;

const KEY: &str = "key-of-the-user";
const APIS: [&str; 3] = ["openai-completions", "openai-responses", "anthropic-messages"];

pub const SEEDS: &[&str] = &[
    "200 OK\0: ping\n\nid: 1\nretry: 5\ndata: {\"choices\":[{\"delta\":{\"content\":\"é\"},\n\
     data: \"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n",
    "200 OK\ncontent-type: text/event-stream\0\u{feff}event: a\ndata:{\"type\":\"message_delta\",\
     \"delta\":{\"stop_reason\":\"end_turn\"}}\n\ndata: {\"type\":\"message_stop\"}\n\n",
    "200 OK\0data: {\"type\":\"response.completed\",\"response\":{\"usage\":{\"input_tokens\":9}}}\n\n",
    "200 OK\0data: {\"response\":{\"error\":{\"code\":\"503\",\"message\":\"a\\u001b[2J\"}}}\n\n",
    "200 OK\ncontent-type: application/json\0{\"type\":\"error\",\"error\":\"prompt is too long\"}",
    "401 No\0[{\"error\":{\"code\":1113,\"message\":\"key-of-the-user is wrong\"}}]",
    "429 No\nretry-after: Sun, 06 Nov 2094 08:49:37 GMT\nretry-after-ms: 1e9\nx-should-retry: true\0",
    "502 No\ncontent-type: text/html\0<h1>Bad\ngateway</h1>",
];

/// The server, and a model for each protocol that asks it once.
static SERVER: LazyLock<Mutex<(TcpListener, [Model; 3])>> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let models = APIS.map(|api| {
        let settings = format!(
            "retry: {{provider: {{maxRetries: 0}}}}\n\
             providers: {{own: {{baseUrl: 'http://{address}', api: {api}, apiKey: {KEY}}}}}"
        );
        let config = super::config(".revdeck/config.yaml", &settings).unwrap();
        Models::new(&config).resolve("own/model").unwrap()
    });
    Mutex::new((listener, models))
});

pub fn check(input: &[u8]) {
    let (head, body) = input.split_once_str("\0").unwrap_or((b"200 OK", input));
    let (listener, models) = &*SERVER.locked();
    for model in models {
        let whole = outcome(listener, model, head, body.chunks(usize::MAX));
        // A wait until a date shrinks from one answer to the next.
        if !head.contains_str(",") {
            let pieces = body.chunks(1 + body.len() % 7);
            assert_eq!(whole, outcome(listener, model, head, pieces), "however it is cut");
        }
    }
}

fn outcome<'a>(
    listener: &TcpListener,
    model: &Model,
    head: &[u8],
    body: impl Iterator<Item = &'a [u8]>,
) -> String {
    let mut answer = b"HTTP/1.1 ".to_vec();
    for line in head.split_str("\n").map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
        answer.extend([line, b"\r\n"].concat());
    }
    answer.extend(b"connection: close\r\ntransfer-encoding: chunked\r\n\r\n");
    for piece in body.chain([&b""[..]]) {
        answer.extend([format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat());
    }
    let result = thread::scope(|scope| {
        scope.spawn(|| serve(listener, &answer));
        let (conversation, cancel) = (Conversation::default(), CancellationToken::new());
        runtime().unwrap().block_on(model.stream(&conversation, drop, &cancel))
    });
    match result {
        Ok(turn) => format!("{turn:?}"),
        Err(error) => {
            let said = error.to_string();
            assert!(visible_line(&said) == said, "an error is one line that is safe to print");
            assert!(!said.contains(KEY), "an error holds no key");
            said
        }
    }
}

fn serve(listener: &TcpListener, answer: &[u8]) {
    let (mut connection, _) = listener.accept().unwrap();
    let (mut request, mut line, mut length) = (BufReader::new(&connection), String::new(), 0);
    while request.read_line(&mut line).unwrap() > 2 {
        length = line.strip_prefix("content-length:").map_or(length, |n| n.trim().parse().unwrap());
        line.clear();
    }
    // Closing with some of it unread would reset the connection.
    request.read_exact(&mut vec![0; length]).unwrap();
    _ = connection.write_all(answer);
}
