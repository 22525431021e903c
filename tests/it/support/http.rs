//! As much HTTP as the stand-in servers need: one request on each connection.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// By lower-case name.
pub type Headers = BTreeMap<String, String>;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Request {
    pub fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let first = line(&mut reader)?;
        let mut words = first.split(' ').map(str::to_owned);
        let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let headers = headers(&mut reader)?;
        let mut body = vec![0; headers.get("content-length").map_or(0, |n| n.parse().unwrap())];
        reader.read_exact(&mut body)?;
        if headers.contains_key("transfer-encoding") {
            while let Ok(size @ 1..) = u64::from_str_radix(&line(&mut reader)?, 16) {
                reader.by_ref().take(size).read_to_end(&mut body)?;
                line(&mut reader)?;
            }
            line(&mut reader)?;
        }
        Ok(Self { method, target, headers, body })
    }

    /// Sends it as HTTP/1.0, whose answers come in one piece.
    pub fn send(&self, address: &str) -> io::Result<Response> {
        let stream = TcpStream::connect(address)?;
        let mut sent = self.headers.clone();
        sent.remove("transfer-encoding");
        sent.insert("host".into(), address.into());
        write(&stream, &format!("{} {} HTTP/1.0", self.method, self.target), sent, &self.body)?;
        let mut reader = BufReader::new(&stream);
        let status = line(&mut reader)?.split(' ').nth(1).and_then(|code| code.parse().ok());
        Response::read(status.ok_or(io::ErrorKind::InvalidData)?, reader)
    }

    /// Still encoded.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// The parts of the path, each decoded.
    pub fn segments(&self) -> Vec<String> {
        self.path().split('/').skip(1).map(decode).collect()
    }

    pub fn query_string(&self) -> &str {
        self.target.split_once('?').map_or("", |(_, query)| query)
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let mut pairs = self.query_string().split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| decode(key) == name).map(|(_, text)| decode(&text.replace('+', " ")))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// Null unless the body is JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Headers::new(), body: Vec::new() }
    }

    pub fn text(status: u16, text: impl Into<Vec<u8>>) -> Self {
        Self { body: text.into(), ..Self::empty(status) }.with("content-type", "text/plain")
    }

    pub fn of(status: u16, json: Value) -> Self {
        Self::text(status, json.to_string()).with("content-type", "application/json")
    }

    /// Headers, and then a body up to the end of the input.
    pub fn read(status: u16, mut reader: impl BufRead) -> io::Result<Self> {
        let mut response = Self { status, headers: headers(&mut reader)?, body: Vec::new() };
        reader.read_to_end(&mut response.body)?;
        Ok(response)
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.insert(name.to_owned(), value.to_string());
        self
    }

    /// Null unless the body is JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn write(&self, stream: &TcpStream) -> io::Result<()> {
        let reason = http::StatusCode::from_u16(self.status).unwrap();
        write(stream, &format!("HTTP/1.1 {reason}"), self.headers.clone(), &self.body)
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn line(reader: &mut impl BufRead) -> io::Result<String> {
    reader.lines().next().ok_or(io::ErrorKind::UnexpectedEof)?
}

fn headers(reader: &mut impl BufRead) -> io::Result<Headers> {
    let mut headers = Headers::new();
    while let Some((name, value)) = line(reader)?.split_once(':') {
        let value = value.trim();
        let known = headers.entry(name.to_lowercase());
        known.and_modify(|known| *known += &format!(", {value}")).or_insert(value.to_owned());
    }
    Ok(headers)
}

fn write(mut stream: &TcpStream, first: &str, mut headers: Headers, body: &[u8]) -> io::Result<()> {
    headers.insert("content-length".into(), body.len().to_string());
    headers.insert("connection".into(), "close".into());
    let lines: String = headers.iter().map(|(name, text)| format!("{name}: {text}\r\n")).collect();
    stream.write_all(&[format!("{first}\r\n{lines}\r\n").as_bytes(), body].concat())
}
