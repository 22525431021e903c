//! Reads a GraphQL document, and picks what it asks for out of a graph that is built on demand.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use serde_json::{Map, Value, json};

pub struct Operation {
    pub is_mutation: bool,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Field {
    pub alias: String,
    pub name: String,
    /// With the variables filled in.
    pub arguments: Value,
    pub fields: Vec<Field>,
    /// The types that the fragments around it name.
    conditions: Vec<String>,
}

pub enum Node<'a> {
    Leaf(Value),
    List(Vec<Node<'a>>),
    /// The name of its type, and its fields.
    Object(&'static str, Resolver<'a>),
    /// Null, and an entry in `errors`.
    Failed(Fault),
}

/// Gives a field by its name and arguments, if there is such a field.
type Resolver<'a> = Box<dyn Fn(&str, &Value) -> Option<Node<'a>> + 'a>;

/// The type of an error, and its message.
pub struct Fault(pub &'static str, pub String);

struct Parser<'a> {
    tokens: &'a [&'a str],
    at: usize,
    variables: Value,
    /// Where the type condition of each fragment starts.
    fragments: HashMap<&'a str, usize>,
}

/// Conditions that an object of any type is taken to meet.
const INTERFACES: [&str; 7] =
    ["Actor", "Comment", "Deletable", "Node", "Reactable", "UniformResourceLocatable", "Updatable"];

/// None if the body of the request holds no valid document.
pub fn parse(body: &Value) -> Option<Operation> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"#[^\n]*|"(?:[^"\\]|\\.)*"|\.\.\.|[-$]?[0-9A-Za-z_]+|[^, \t\r\n]"#).unwrap()
    });
    let tokens = TOKEN.find_iter(body["query"].as_str()?).map(|token| token.as_str());
    let tokens = Vec::from_iter(tokens.filter(|token| !token.starts_with('#')));
    let mut parser = Parser {
        tokens: &tokens,
        at: 0,
        variables: body["variables"].clone(),
        fragments: HashMap::new(),
    };
    let (mut depth, mut start) = (0, None);
    for (at, &token) in tokens.iter().enumerate() {
        let next = tokens.get(at + 1).copied().unwrap_or_default();
        match token {
            "fragment" if depth == 0 => drop(parser.fragments.insert(next, at + 2)),
            "query" | "mutation"
                if depth == 0 && body["operationName"].as_str().is_none_or(|name| name == next) =>
            {
                start = start.or(Some(at));
            }
            "{" | "(" => depth += 1,
            "}" | ")" => depth -= 1,
            _ => {}
        }
    }
    parser.at = start.unwrap_or(0);
    let is_mutation = parser.peek()? == "mutation";
    while parser.peek()? != "{" {
        let token = parser.next()?;
        if let Some(name) = token.strip_prefix('$') {
            parser.declare(name)?;
        }
    }
    Some(Operation { is_mutation, fields: parser.selection(&[])? })
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.tokens.get(self.at).copied()
    }

    fn next(&mut self) -> Option<&'a str> {
        self.at += 1;
        self.tokens.get(self.at - 1).copied()
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.peek() == Some(token);
        self.at += usize::from(is_next);
        is_next
    }

    /// Reads a variable's type and default. None if it is required and has no value.
    fn declare(&mut self, name: &str) -> Option<()> {
        let mut last = "";
        while !self.peek()?.starts_with(['$', ')', '=']) {
            last = self.next()?;
        }
        if self.take("=") {
            let default = self.value()?;
            if self.variables.get(name).is_none() {
                self.variables[name] = default;
            }
        }
        (last != "!" || !self.variables[name].is_null()).then_some(())
    }

    fn selection(&mut self, conditions: &[String]) -> Option<Vec<Field>> {
        self.take("{").then_some(())?;
        let mut fields = Vec::new();
        while !self.take("}") {
            if self.take("...") {
                fields.extend(self.fragment(conditions)?);
                continue;
            }
            let alias = self.next()?.to_owned();
            let name = if self.take(":") { self.next()?.to_owned() } else { alias.clone() };
            let arguments = if self.take("(") { self.pairs(")")? } else { json!({}) };
            let is_wanted = self.directives()?;
            let inner = if self.peek()? == "{" { self.selection(&[])? } else { Vec::new() };
            let conditions = conditions.to_vec();
            fields.extend(is_wanted.then_some(Field {
                alias,
                name,
                arguments,
                fields: inner,
                conditions,
            }));
        }
        Some(fields)
    }

    fn fragment(&mut self, conditions: &[String]) -> Option<Vec<Field>> {
        if let Some(&start) = self.fragments.get(self.peek()?) {
            self.at += 1;
            let is_wanted = self.directives()?;
            let after = std::mem::replace(&mut self.at, start);
            let fields = self.fragment(conditions)?;
            self.at = after;
            return Some(if is_wanted { fields } else { Vec::new() });
        }
        let mut conditions = conditions.to_vec();
        if self.take("on") {
            conditions.push(self.next()?.to_owned());
        }
        let is_wanted = self.directives()?;
        self.selection(&conditions).map(|fields| if is_wanted { fields } else { Vec::new() })
    }

    /// Whether `@include` and `@skip` let the selection through.
    fn directives(&mut self) -> Option<bool> {
        let mut is_wanted = true;
        while self.take("@") {
            let includes = self.next()? == "include";
            self.take("(");
            is_wanted &= self.pairs(")")?["if"] == includes;
        }
        Some(is_wanted)
    }

    fn pairs(&mut self, end: &str) -> Option<Value> {
        let mut pairs = Map::new();
        while !self.take(end) {
            let name = self.next()?.to_owned();
            self.take(":").then_some(())?;
            pairs.insert(name, self.value()?);
        }
        Some(pairs.into())
    }

    fn value(&mut self) -> Option<Value> {
        match self.next()? {
            "{" => self.pairs("}"),
            "[" => {
                let mut items = Vec::new();
                while !self.take("]") {
                    items.push(self.value()?);
                }
                Some(items.into())
            }
            token => Some(match token.strip_prefix('$') {
                Some(name) => self.variables[name].clone(),
                None => serde_json::from_str(token).unwrap_or_else(|_| token.into()),
            }),
        }
    }
}

impl Field {
    /// How many nodes it could yield at most, as GitHub counts before it runs a query.
    pub fn node_count(&self) -> u64 {
        let inner: u64 = self.fields.iter().map(Self::node_count).sum();
        let size = self.arguments["first"].as_u64().or(self.arguments["last"].as_u64());
        size.map_or(inner, |size| size * (1 + inner))
    }
}

impl<'a> Node<'a> {
    pub fn object(
        name: &'static str,
        field: impl Fn(&str, &Value) -> Option<Node<'a>> + 'a,
    ) -> Self {
        Self::Object(name, Box::new(field))
    }

    pub fn fault(kind: &'static str, message: String) -> Self {
        Self::Failed(Fault(kind, message))
    }

    /// An object whose fields are all known in advance.
    pub fn plain(name: &'static str, fields: Value) -> Self {
        Self::object(name, move |name, _| fields.get(name).cloned().map(Self::Leaf))
    }

    /// The page of `items` that `arguments` ask for.
    pub fn connection<T: Clone + 'a>(
        arguments: &Value,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(T) -> Node<'a> + Copy + 'a,
    ) -> Self {
        let items = Vec::from_iter(items);
        let number = |name: &str| arguments[name].as_u64().map(|n| n as usize);
        let cursor =
            |name: &str| arguments[name].as_str()?.strip_prefix("cursor:")?.parse::<usize>().ok();
        let mut end = cursor("before").unwrap_or(usize::MAX).min(items.len());
        let mut start = cursor("after").map_or(0, |at| at + 1).min(end);
        end = number("first").map_or(end, |count| end.min(start + count));
        start = number("last").map_or(start, |count| start.max(end.saturating_sub(count)));
        let size = number("first").or(number("last"));
        if size > Some(100) {
            return Self::fault(
                "EXCESSIVE_PAGINATION",
                "A connection gives 100 records at most.".into(),
            );
        }
        Self::object("Connection", move |name, _| {
            let cursor = |at: usize| (start < end).then(|| format!("cursor:{at}"));
            Some(match name {
                "totalCount" => items.len().into(),
                "nodes" | "pageInfo" if size.is_none() => Self::fault(
                    "MISSING_PAGINATION_BOUNDARIES",
                    "You must provide a `first` or `last` value to paginate.".into(),
                ),
                "nodes" => Self::List(items[start..end].iter().cloned().map(show).collect()),
                "pageInfo" => Self::plain(
                    "PageInfo",
                    json!({
                        "hasNextPage": end < items.len(),
                        "hasPreviousPage": start > 0,
                        "startCursor": cursor(start),
                        "endCursor": cursor(end.saturating_sub(1)),
                    }),
                ),
                _ => return None,
            })
        })
    }

    pub fn select(self, fields: &[Field], errors: &mut Vec<Value>) -> Value {
        match self {
            Self::Leaf(value) => value,
            Self::List(items) => {
                items.into_iter().map(|item| item.select(fields, errors)).collect()
            }
            Self::Failed(Fault(kind, message)) => {
                errors.push(json!({ "type": kind, "message": message }));
                Value::Null
            }
            Self::Object(kind, resolve) => {
                let fits = |name: &String| name == kind || INTERFACES.contains(&&**name);
                let picked =
                    fields.iter().filter(|field| field.conditions.iter().all(fits)).map(|field| {
                        let node = match &*field.name {
                            "__typename" => kind.into(),
                            name => resolve(name, &field.arguments).unwrap_or_else(|| {
                                Self::fault(
                                    "UNDEFINED",
                                    format!("The stand-in has no field {name} on {kind}."),
                                )
                            }),
                        };
                        (field.alias.clone(), node.select(&field.fields, errors))
                    });
                Value::Object(picked.collect())
            }
        }
    }
}

impl<T: Into<Value>> From<T> for Node<'_> {
    fn from(value: T) -> Self {
        Self::Leaf(value.into())
    }
}

/// The body of an answer.
pub fn envelope(data: Value, errors: Vec<Value>) -> Value {
    if errors.is_empty() {
        json!({ "data": data })
    } else {
        json!({ "data": data, "errors": errors })
    }
}
