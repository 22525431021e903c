//! The dashboards of `assets/grafana` are made from the queries that `stats` runs.

use std::path::PathBuf;

use revdeck::store::figure;
use serde_json::{Value, json};

use crate::support::generated;

pub const NAMES: [&str; 3] = ["health", "quality", "participation"];
pub const TIME: &str = "$__unixEpochFilter(created)";
pub const PROJECTS: &str = "${project:sqlstring}";
pub const PEOPLE: &str = "${person:sqlstring}";

const WEEK: &str = "CAST(name AS timestamp) AS time";
const COMPARED: &str = r#"name AS "Name", findings AS "Findings", acceptance AS "Accepted", decided AS "Decided", average_rating AS "Rating", ratings AS "Ratings", replies AS "Replies""#;

/// A title, a kind, a width of up to 24, a unit, a figure, its columns, and what follows them.
type Panel<'a> = (&'a str, &'a str, u32, &'a str, &'a str, &'a str, &'a str);

pub fn file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("assets/grafana/dashboards/{name}.json"))
}

#[test]
fn the_dashboards_hold_the_queries_of_stats() {
    for (name, dashboard) in NAMES.into_iter().zip([health(), quality(), participation()]) {
        generated::assert_file(file(name), &format!("{dashboard:#}\n"));
    }
}

const ALL: &str = "WHERE dimension = 'all'";
const WEEKS: &str = "WHERE dimension = 'week' ORDER BY name";

#[rustfmt::skip]
fn health() -> Value {
    let weekly = |columns: &str| format!("{WEEK}, {columns}");
    dashboard("health", "Reviewer health", &[
        ("Runs", "stat", 4, "none", "health", "runs", ALL),
        ("Complete", "stat", 4, "percentunit", "health", "completion", ALL),
        ("Failovers", "stat", 4, "none", "health", "failovers", ALL),
        ("Average duration", "stat", 4, "s", "health", "average_seconds", ALL),
        ("Cost", "stat", 4, "currencyUSD", "health", "cost", ALL),
        ("Cost of a run", "stat", 4, "currencyUSD", "health", "cost_per_run", ALL),
        ("Outcomes by week", "bars", 12, "none", "health", &weekly("complete, incomplete, failed"), WEEKS),
        ("Duration by week", "timeseries", 12, "s", "health", &weekly("average_seconds AS average, longest_seconds AS longest"), WEEKS),
        ("Cost by week", "bars", 12, "currencyUSD", "health", &weekly("cost"), WEEKS),
        ("Dropped by week", "bars", 12, "none", "health", &weekly(r#"misplaced, duplicate, refuted, minor, over_budget AS "over budget""#), WEEKS),
        ("Models", "table", 12, "none", "spending", r#"model AS "Model", runs AS "Runs", failures AS "Failures", tokens AS "Tokens", cost AS "Cost""#, "ORDER BY cost DESC, model"),
        ("Projects", "table", 12, "none", "health", r#"name AS "Project", runs AS "Runs", completion AS "Complete", failovers AS "Failovers", cost AS "Cost""#, "WHERE dimension = 'project' ORDER BY name"),
        ("Runs that fell short", "table", 24, "none", "problems", r#"to_timestamp(created) AS "Started", project AS "Project", outcome AS "Outcome", reason AS "Reason", url AS "Link""#, "ORDER BY created DESC"),
    ])
}

#[rustfmt::skip]
fn quality() -> Value {
    let by = |dimension: &str| format!("WHERE dimension = '{dimension}' ORDER BY findings DESC, name");
    dashboard("quality", "Comment quality", &[
        ("Average rating", "stat", 4, "none", "quality", "average_rating", ALL),
        ("Ratings", "stat", 4, "none", "quality", "ratings", ALL),
        ("Accepted", "stat", 4, "percentunit", "quality", "acceptance", ALL),
        ("Decided", "stat", 4, "none", "quality", "decided", ALL),
        ("Findings", "stat", 4, "none", "quality", "findings", ALL),
        ("Replies", "stat", 4, "none", "quality", "replies", ALL),
        ("Average rating by week", "timeseries", 12, "none", "quality", &format!(r#"{WEEK}, average_rating AS "Rating""#), WEEKS),
        ("Ratings by week", "bars", 6, "none", "quality", &format!("{WEEK}, ratings"), WEEKS),
        ("Ratings given", "barchart", 6, "none", "scores", "CAST(score AS text) AS score, ratings", "ORDER BY 1"),
        ("By model", "table", 12, "none", "quality", COMPARED, &by("model")),
        ("By reviewer", "table", 12, "none", "quality", COMPARED, &by("reviewer")),
        ("By severity", "table", 12, "none", "quality", COMPARED, &by("severity")),
        ("By project", "table", 12, "none", "quality", COMPARED, &by("project")),
        ("Worst rated", "table", 24, "none", "worst", r#"rating AS "Rating", ratings AS "Ratings", title AS "Title", body AS "Text", model AS "Model", project AS "Project", url AS "Link""#, "ORDER BY rating, ratings DESC"),
    ])
}

/// People are filtered after they are ranked, so that nobody wins by being the only one shown.
#[rustfmt::skip]
fn participation() -> Value {
    let chosen = |rest: &str| format!("WHERE {} {rest}", among("person", PEOPLE)).trim_end().to_owned();
    let mut dashboard = dashboard("participation", "Team participation", &[
        ("People", "stat", 6, "none", "people", "count(*) AS people", &chosen("")),
        ("Points", "stat", 6, "none", "people", "coalesce(sum(points), 0) AS points", &chosen("")),
        ("Ratings", "stat", 6, "none", "people", "coalesce(sum(ratings), 0) AS ratings", &chosen("")),
        ("Findings answered", "stat", 6, "none", "people", "coalesce(sum(answered), 0) AS answered", &chosen("")),
        ("Points and badges", "table", 24, "none", "people", r#"place AS "Place", person AS "Person", points AS "Points", ratings AS "Ratings", answered AS "Answered", explained AS "Explained", badges AS "Badges""#, &chosen("ORDER BY place, person")),
        ("Points by week", "bars", 12, "none", "effort", "CAST(period AS timestamp) AS time, person AS metric, points", &chosen("ORDER BY period, person")),
        ("Weekly awards", "table", 12, "none", "awards", r#"period AS "Week", award AS "Award", person AS "Person", amount AS "Count""#, &chosen("ORDER BY period DESC, award, person")),
    ]);
    let people = variable("person", "Person", "SELECT DISTINCT person FROM revdeck_feedback ORDER BY 1");
    dashboard["templating"]["list"].as_array_mut().unwrap().push(people);
    dashboard
}

fn dashboard(name: &str, title: &str, panels: &[Panel]) -> Value {
    let (mut x, mut y) = (0, 0);
    let placed = panels.iter().zip(1..).map(|(it @ &(_, kind, w, ..), id)| {
        let (mut panel, h) = (panel(it), if kind == "stat" { 4 } else { 9 });
        (panel["id"], panel["gridPos"]) = (id.into(), json!({ "x": x, "y": y, "w": w, "h": h }));
        (x, y) = if x + w < 24 { (x + w, y) } else { (0, y + h) };
        panel
    });
    let projects =
        "SELECT project FROM revdeck_findings UNION SELECT project FROM revdeck_runs ORDER BY 1";
    json!({
        "uid": format!("revdeck-{name}"), "title": title, "tags": ["revdeck"], "schemaVersion": 39,
        "timezone": "utc", "weekStart": "monday", "time": { "from": "now-12w/w", "to": "now" },
        "links": [{ "type": "dashboards", "tags": ["revdeck"], "keepTime": true, "includeVars": true }],
        "templating": { "list": [variable("project", "Project", projects)] },
        "panels": Vec::from_iter(placed),
    })
}

fn panel(&(title, kind, _, unit, name, columns, rest): &Panel) -> Value {
    let figure = figure(name, &format!("{TIME} AND {}", among("project", PROJECTS)), "week");
    let query = format!("SELECT {columns} FROM (\n{figure}\n) AS figure {rest}");
    let is_series = ["bars", "timeseries"].contains(&kind);
    let custom = match kind {
        "bars" => {
            json!({ "drawStyle": "bars", "fillOpacity": 80, "stacking": { "mode": "normal" } })
        }
        "timeseries" => json!({ "showPoints": "always", "spanNulls": true }),
        _ => json!({}),
    };
    let link = json!([{ "title": "Open", "url": "${__value.raw}", "targetBlank": true }]);
    let properties = [
        ("Accepted", "unit", json!("percentunit")),
        ("Complete", "unit", json!("percentunit")),
        ("Cost", "unit", json!("currencyUSD")),
        ("Rating", "min", json!(1)),
        ("Rating", "max", json!(5)),
        ("Rating", "decimals", json!(1)),
        ("Link", "links", link),
    ];
    let used =
        properties.into_iter().filter(|(column, ..)| columns.contains(&format!("\"{column}\"")));
    let overrides = used.map(|(column, id, value)| {
        json!({ "matcher": { "id": "byName", "options": column }, "properties": [{ "id": id, "value": value }] })
    });
    let format = if is_series { "time_series" } else { "table" };
    json!({
        "title": title, "type": if is_series { "timeseries" } else { kind }, "datasource": source(),
        "fieldConfig": {
            "defaults": { "unit": unit, "color": { "mode": "palette-classic" }, "custom": custom },
            "overrides": Vec::from_iter(overrides),
        },
        "targets": [{ "refId": "A", "editorMode": "code", "rawQuery": true, "format": format, "rawSql": query }],
    })
}

/// A variable has no values until there are records, and `IN ()` is no SQL.
fn among(column: &str, values: &str) -> String {
    format!("{column} = ANY(CAST(ARRAY[{values}] AS text[]))")
}

fn variable(name: &str, label: &str, query: &str) -> Value {
    json!({
        "name": name, "label": label, "type": "query", "datasource": source(), "query": query,
        "refresh": 1, "multi": true, "includeAll": true, "current": { "text": "All", "value": "$__all" },
    })
}

fn source() -> Value {
    json!({ "type": "grafana-postgresql-datasource", "uid": "revdeck" })
}
