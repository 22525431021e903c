//! One call of a stand-in's API.

use serde_json::Value;

use super::{Account, world::World};
use crate::support::http::{Request, Response};

/// An error is an answer too, which lets `?` end a call early.
pub type Reply = Result<Response, Response>;

pub struct Call<'a> {
    pub world: &'a mut World,
    pub request: &'a Request,
    /// None without a token.
    pub viewer: Option<Account>,
    pub body: Value,
}

impl Call<'_> {
    /// The sender of a write, which is refused early on without a token.
    pub fn who(&self) -> Account {
        self.viewer.unwrap()
    }

    /// A string of the body, else of the query.
    pub fn text(&self, name: &str) -> Option<String> {
        self.body[name].as_str().map(str::to_owned).or_else(|| self.request.query(name))
    }

    /// The page of `items` that the query asks for, with the headers of either forge.
    pub fn page<T>(
        &self,
        usual_size: usize,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(T) -> Value,
    ) -> Response {
        let number = |name| self.request.query(name)?.parse().ok().filter(|&n: &usize| n > 0);
        let (size, page) =
            (number("per_page").unwrap_or(usual_size).min(100), number("page").unwrap_or(1));
        let items = Vec::from_iter(items);
        let (total, last) = (items.len(), items.len().div_ceil(size).max(1));
        let shown = items.into_iter().skip((page - 1) * size).take(size).map(show);
        let mut response = Response::of(200, shown.collect());

        let others = self.request.query_string().split('&');
        let others = others.filter(|pair| !pair.is_empty() && !pair.starts_with("page="));
        let query: String = others.map(|pair| format!("{pair}&")).collect();
        let url = format!("{}{}?{query}", self.world.url, self.request.path());
        let (has_next, has_previous) = (page < last, page > 1);
        let links = [
            ("prev", page - 1, has_previous),
            ("next", page + 1, has_next),
            ("last", last, has_next),
            ("first", 1, has_previous),
        ];
        let links = links.iter().filter(|(_, _, exists)| *exists);
        let links =
            Vec::from_iter(links.map(|(rel, n, _)| format!("<{url}page={n}>; rel=\"{rel}\"")));
        if !links.is_empty() {
            response = response.with("link", links.join(", "));
        }
        if self.world.kind == revdeck::model::ForgeKind::GitLab {
            let next = if has_next { (page + 1).to_string() } else { String::new() };
            response =
                response.with("x-page", page).with("x-per-page", size).with("x-next-page", next);
            if total <= 10_000 {
                response = response.with("x-total", total).with("x-total-pages", last);
            }
        }
        response
    }
}
