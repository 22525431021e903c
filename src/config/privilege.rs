//! The settings that a repository may not choose until the user approves them.

use serde_json::Value;

use super::{
    Claim, Config, Credential, Disk, FileSource, Price, Secret,
    layer::{self, find},
};

/// Where each rule applies; `*` stands for any key or list position.
const RULES: &[(&str, Rule)] = &[
    ("providers.*.baseUrl", Rule::Endpoint),
    ("providers.*.api", Rule::Always),
    ("providers.*.apiKey", Rule::Credential),
    ("providers.*.headers.*", Rule::Credential),
    ("github.url", Rule::Endpoint),
    ("github.token", Rule::Credential),
    ("gitlab.url", Rule::Endpoint),
    ("gitlab.token", Rule::Credential),
    ("gitea.url", Rule::Endpoint),
    ("gitea.token", Rule::Credential),
    ("botAccounts", Rule::Always),
    ("stats.projects", Rule::Always),
    ("agents.default.tools.*", Rule::Tool),
    ("agents.*.*.tools.*", Rule::Tool),
    ("agents.default.run.output", Rule::Always),
    ("agents.*.*.run.output", Rule::Always),
    ("gates.format", Rule::Command),
    ("gates.lint", Rule::Command),
    ("gates.test", Rule::Command),
    ("gates.timeoutSeconds", Rule::Cap),
    ("fix.maxIterations", Rule::Cap),
    ("plan.*", Rule::Always),
    ("limits.*", Rule::Cap),
    ("runtime.*", Rule::Cap),
    ("retry.provider.*", Rule::Cap),
    // Without the server's counts, hidden reasoning would escape the caps.
    ("providers.*.compat.supportsUsageInStreaming", Rule::Always),
    ("providers.*.models.*.compat.supportsUsageInStreaming", Rule::Always),
    ("pricing.models.*", Rule::Price),
    ("providers.*.models.*.cost", Rule::Price),
];

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Always,
    Endpoint,
    Credential,
    Command,
    /// Free to lower.
    Cap,
    /// Free to turn off, and to turn on if it only reads.
    Tool,
    /// Free to raise. A low price would stretch the cap on cost.
    Price,
}

struct Privilege {
    path: Vec<String>,
    value: Value,
    rule: Rule,
}

/// Lays a project's file over `tree`, without its privileged settings unless they are approved.
pub(super) fn apply(config: &mut Config, tree: &mut Value, file: &str, mut project: Value) {
    let privileges = privileges(&project, tree);
    if !privileges.is_empty() {
        let claim = claim(config, file, &privileges);
        if claim.approved {
            privileges.iter().for_each(|privilege| grant(config, privilege, &mut project, tree));
        } else {
            config.warnings.push(warning(file, &privileges));
            privileges.iter().for_each(|privilege| withhold(config, privilege, &mut project));
        }
        config.claims.push(claim);
    }
    layer::merge(tree, project);
}

fn privileges(project: &Value, base: &Value) -> Vec<Privilege> {
    let mut privileges = Vec::new();
    for &(pattern, rule) in RULES {
        for (path, value) in find(project, pattern) {
            let needs_approval = match rule {
                Rule::Cap => (layer::get(base, &path).and_then(Value::as_f64))
                    .is_some_and(|cap| value.as_f64() > Some(cap)),
                Rule::Tool => value == true && !path.last().is_some_and(|tool| only_reads(tool)),
                _ => true,
            };
            if needs_approval {
                privileges.push(Privilege { path, value: value.clone(), rule });
            }
        }
    }
    privileges
}

fn only_reads(tool: &str) -> bool {
    ["read", "grep", "glob", "skill"].iter().any(|name| name.eq_ignore_ascii_case(tool))
}

/// A command is only as safe as the scripts that it names, so those are approved with it.
fn claim(config: &Config, file: &str, privileges: &[Privilege]) -> Claim {
    let (mut shown, mut content) = (Vec::new(), Vec::new());
    let disk = Disk::new(&config.project.root);
    for Privilege { path, value, rule } in privileges {
        content.extend(format!("{path:?} {value}\n").bytes());
        let credential = value.as_str().filter(|_| *rule == Rule::Credential).map(Credential::from);
        let secret = match rule {
            Rule::Command => value.as_str().filter(|text| !text.is_empty()).map(Secret::Command),
            _ => credential.as_ref().map(|credential| credential.secret(&config.env)),
        };
        let description = match secret {
            Some(Secret::Command(command)) => format!("runs `{command}`"),
            Some(Secret::Variable(name)) => format!("sends the value of {name}"),
            Some(Secret::Literal(_)) => "sends a value written in the file".to_owned(),
            _ => format!("is {value}"),
        };
        shown.push(format!("{} {description}", path.join(".")));
        if let Some(Secret::Command(command)) = secret {
            let quoted = shell_words::split(command).unwrap_or_default();
            let bare = command.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=".contains(c));
            let mut words = Vec::from_iter(bare.chain(quoted.iter().map(String::as_str)));
            words.sort_unstable();
            words.dedup();
            for word in words {
                if let Ok(Some(script)) = disk.read(word) {
                    content.extend(format!("{word:?} {}\n", blake3::hash(&script)).bytes());
                    shown.push(format!("  with {word} as it is now"));
                }
            }
        }
    }
    Claim::new(config, file, shown, &content)
}

fn grant(config: &Config, privilege: &Privilege, project: &mut Value, tree: &mut Value) {
    let Privilege { path, value, rule } = privilege;
    if *rule == Rule::Endpoint && layer::get(tree, path) != Some(value) {
        let section = Vec::from_iter(path[..path.len() - 1].iter().map(String::as_str));
        layer::detach(tree, &section);
    }
    // Key commands run outside the repository, except those that it asked for itself.
    if *rule == Rule::Credential
        && let Some(command) = value.as_str().and_then(|text| text.trim().strip_prefix('!'))
        && let Some(slot) = layer::slot(project, path)
    {
        let root = config.project.root.to_string_lossy();
        *slot = format!("!cd {} || exit\n{command}", shell_words::quote(&root)).into();
    }
}

fn withhold(config: &mut Config, privilege: &Privilege, project: &mut Value) {
    layer::take(project, &privilege.path);
    if privilege.rule == Rule::Price
        && let Ok(price) = serde_json::from_value::<Price>(privilege.value.clone())
    {
        let model = match &privilege.path[..] {
            [_, _, model] => Some(model.clone()),
            [_, provider, ..] => layer::slot(project, &privilege.path[..4])
                .and_then(|model| Some(format!("{provider}/{}", model["id"].as_str()?))),
            _ => None,
        };
        config.price_floors.extend(model.map(|model| (model, price)));
    }
}

fn warning(file: &str, privileges: &[Privilege]) -> String {
    const NAMED: usize = 5;
    let name = |privilege: &Privilege| match privilege.rule {
        Rule::Price => format!("any price that {} lowers", privilege.path.join(".")),
        _ => privilege.path.join("."),
    };
    let mut names = Vec::from_iter(privileges.iter().take(NAMED).map(name));
    if privileges.len() > NAMED {
        names.push(format!("{} more", privileges.len() - NAMED));
    }
    format!("{file}: ignoring {} until you run `revdeck trust`", names.join(", "))
}
