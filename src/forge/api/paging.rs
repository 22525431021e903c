//! Reads a list to its end. Of a `Link` only the page number is taken, never the address.

use std::{collections::HashSet, sync::Arc};

use futures_util::future::try_join_all;
use reqwest::Url;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Api, Sent, wire::Answer};
use crate::{
    forge::ForgeError,
    model::{ForgeKind, Locked},
};

/// No list of a pull request comes near this, so a server that never ends is at fault.
const MAX_PAGES: usize = 2000;

struct Page<T> {
    /// Each with its id. As plain JSON, the pages of a long list would take many times the room.
    items: Vec<(Option<String>, T)>,
    /// The number of the last page, as far as this one knows.
    last: usize,
}

/// A list to read.
#[derive(Clone, Copy)]
struct List<'a> {
    route: &'a str,
    /// Where the items are, if the answer is an object.
    field: Option<&'a str>,
    size: usize,
}

impl Api {
    pub async fn list<T: DeserializeOwned>(&self, route: &str) -> Sent<Vec<T>> {
        self.list_by(route, self.page_size()).await
    }

    pub async fn list_by<T: DeserializeOwned>(&self, route: &str, size: usize) -> Sent<Vec<T>> {
        self.all(List { route, field: None, size }).await
    }

    pub async fn list_in<T: DeserializeOwned>(&self, route: &str, field: &str) -> Sent<Vec<T>> {
        self.all(List { route, field: Some(field), size: self.page_size() }).await
    }

    /// The items before the first that is not `wanted`.
    pub async fn list_while<T: DeserializeOwned>(
        &self,
        route: &str,
        wanted: impl Fn(&T) -> bool,
    ) -> Sent<Vec<T>> {
        let list = List { route, field: None, size: self.page_size() };
        let (mut items, mut seen) = (Vec::new(), HashSet::new());
        for number in 1.. {
            let page = self.page(list, number).await?;
            let last = page.last;
            items.extend(page.unseen(&mut seen));
            if last <= number || !items.last().is_some_and(&wanted) {
                break;
            }
        }
        items.retain(wanted);
        Ok(items)
    }

    fn page_size(&self) -> usize {
        if self.site.kind == ForgeKind::Gitea { 50 } else { 100 }
    }

    /// Every page that is known to exist is asked for at once.
    async fn all<T: DeserializeOwned>(&self, list: List<'_>) -> Sent<Vec<T>> {
        let (mut items, mut seen, mut read, mut last) = (Vec::new(), HashSet::new(), 0, 1);
        while read < last {
            let pages =
                try_join_all((read + 1..=last).map(|number| self.page(list, number))).await?;
            read = last;
            for page in pages {
                last = last.max(page.last);
                items.extend(page.unseen(&mut seen));
            }
        }
        Ok(items)
    }

    async fn page<T: DeserializeOwned>(&self, list: List<'_>, number: usize) -> Sent<Page<T>> {
        let List { route, field, size } = list;
        let joint = if route.contains('?') { '&' } else { '?' };
        let key = if self.site.kind == ForgeKind::Gitea { "limit" } else { "per_page" };
        let route = format!("{route}{joint}{key}={size}&page={number}");
        let kept = self.cache.locked().by_url.get(&self.url(&route)).cloned();
        let answer = self.read(&route).await?;
        let mut body: Value = self.parse(&answer.body)?;
        if let Some(field) = field {
            body = body.get_mut(field).map(Value::take).unwrap_or_default();
        }
        let items: Option<Vec<Value>> =
            serde_json::from_value(body).map_err(|error| self.unreadable(&error))?;
        let items = items.unwrap_or_default();

        let count = |name| answer.header(name)?.parse::<usize>().ok();
        // Gitea gives only a total, and its own limit on a page may be lower than ours.
        let by_total = count("x-total-count").filter(|_| number == 1 && !items.is_empty());
        let told = (linked(&answer, "last").or(count("x-total-pages")))
            .or(by_total.map(|total| total.div_ceil(items.len())))
            .max(linked(&answer, "next").or(count("x-next-page")));
        // An unchanged page comes with its old headers, and the list may have grown behind it.
        let is_unchanged = kept.is_some_and(|kept| Arc::ptr_eq(&kept, &answer));
        let last = told.unwrap_or(0).max(number + usize::from(is_unchanged && items.len() >= size));
        if last > MAX_PAGES {
            let host = self.site.host();
            let message =
                format!("{host} has a list of over {MAX_PAGES} pages, which is too long to read");
            return Err(ForgeError::Refused(message).into());
        }
        let typed = items.into_iter().map(|item| {
            let id = item.get("id").map(Value::to_string);
            Ok((id, serde_json::from_value(item).map_err(|error| self.unreadable(&error))?))
        });
        Ok(Page { items: typed.collect::<Sent<_>>()?, last })
    }
}

impl<T> Page<T> {
    /// An item comes twice if the list shifts between two pages.
    fn unseen(self, seen: &mut HashSet<String>) -> impl Iterator<Item = T> {
        let items = self.items.into_iter();
        items.filter_map(|(id, item)| id.is_none_or(|id| seen.insert(id)).then_some(item))
    }
}

fn linked(answer: &Answer, relation: &str) -> Option<usize> {
    let relation = format!("rel=\"{relation}\"");
    let link = answer.header("link")?.split('<').find(|link| link.contains(&relation))?;
    let url = Url::parse(link.split('>').next()?).ok()?;
    url.query_pairs().find(|(name, _)| name == "page")?.1.parse().ok()
}
