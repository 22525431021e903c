//! Where an agent's prompt, context, tools and skills come from.

use crate::review::fixture::*;

const API_REVIEWER: &str = ".revdeck/agents/review/api/agent.md";

fn desk_with(agent: &str) -> Desk {
    let mut desk = Desk::with_bug(finder([]));
    desk.install(&[(API_REVIEWER, agent)]);
    desk.options.agents = vec!["review/api".into()];
    desk
}

fn system_prompt(desk: &mut Desk) -> String {
    desk.options.full = true;
    desk.review();
    desk.requests()[0].body["messages"][0]["content"].as_str().unwrap().to_owned()
}

#[test]
fn a_drs_project_works_unchanged() {
    let mut desk = Desk::with_bug(finder([]));
    let agent = "---\ndescription: REST\ncolor: \"#E53E3E\"\ntools:\n  Read: true\n  Glob: false\n  Bash: true\n---\nCheck the API.";
    desk.install(&[
        (".drs/drs.config.yaml", "review:\n  agents:\n    - review/unified-reviewer\n    - name: review/api-reviewer\n      model: stand-in/api\n"),
        (".drs/agents/review/api-reviewer/agent.md", agent),
    ]);
    assert_eq!(desk.review().agents.len(), 2);
    let requests = desk.requests();
    let api = requests.iter().find(|request| request.body["model"] == "api").unwrap();
    assert_has(api.text(), "Check the API.");
    assert_has(api.text(), "Call `report_finding`");
    assert_eq!(api.tools(), ["read", "grep", "skill", "report_finding", "finish"]);
    assert_eq!(desk.notices().lines().count(), 1);
    assert_has(desk.notices(), "without the tool \"Bash\"");
}

#[test]
fn a_misspelt_tool_and_a_file_with_no_namespace_are_pointed_out() {
    let mut desk = desk_with("---\ntools: {Raed: false, WebFetch: false}\n---\nCheck the API.");
    desk.install(&[(".revdeck/agents/flat.md", "Check.")]);
    desk.review();
    assert_has(desk.notices(), "still has the tool read; \"Raed\" names none");
    assert_has(desk.notices(), "its place is .revdeck/agents/NAMESPACE/flat.md");
    assert_eq!(desk.notices().lines().count(), 2);
}

#[test]
fn files_for_revdeck_replace_only_their_namesakes_for_drs() {
    let mut desk = Desk::with_bug(finder([]));
    let flow = |about| format!("description: {about}\nnodes: {{d: {{action: git-diff}}}}");
    desk.install(&[
        (".drs/drs.config.yaml", "review: {agents: [review/api]}"),
        (".drs/agents/review/api/agent.md", "OLD-PROMPT"),
        (".drs/context.md", "KEPT-CONTEXT"),
        (".drs/skills/kept/SKILL.md", "KEPT-SKILL"),
        (".drs/skills/both/SKILL.md", "OLD-SKILL"),
        (".drs/workflows/kept.yaml", &flow("KEPT-FLOW")),
        (".drs/workflows/both.yaml", &flow("OLD-FLOW")),
        (API_REVIEWER, "NEW-PROMPT"),
        (".revdeck/context.md", "NEW-CONTEXT"),
        (".revdeck/skills/both/SKILL.md", "NEW-SKILL"),
        (".revdeck/workflows/both.yaml", &flow("NEW-FLOW")),
    ]);
    let seen = system_prompt(&mut desk) + &desk.repo.revdeck_ok(&["workflow", "list"]);
    assert_eq!(["OLD-", "KEPT-", "NEW-"].map(|mark| seen.matches(mark).count()), [0, 3, 4]);
}

#[test]
fn an_appended_prompt_follows_the_packaged_one() {
    let mut desk = desk_with("---\nprompt_mode: Append\n---\nMind the API.");
    let own = "---\nprompt_mode: append\n---\nMind the API.";
    desk.install(&[(".revdeck/agents/review/sql.md", own)]);
    for (id, opening) in [("review/api", "You review a change"), ("review/sql", "You review the q")]
    {
        desk.options.agents = vec![id.into()];
        let prompt = system_prompt(&mut desk);
        assert!(prompt.starts_with(opening) && prompt.contains("\n\nMind the API."), "{prompt}");
    }
    assert_has(desk_with("---\nprompt_mode: add\n---\nP").refusal(), "replace or append");
}

#[test]
fn an_agent_that_is_turned_off_is_neither_listed_nor_run() {
    let mut desk = desk_with("---\nenabled: false\n---\n");
    assert_has(desk.refusal(), "turned off by `enabled: false` in .revdeck/agents/review/api");
    assert!(!desk.repo.revdeck_ok(&["list-agents", "--all"]).contains("review/api"));
}

#[test]
fn the_project_overrides_the_user_who_overrides_the_package_and_context_is_kept() {
    let mut desk = Desk::with_bug(finder([]));
    let folder = ".revdeck/agents/review/unified-reviewer";
    desk.install(&[
        (".revdeck/context.md", "FIRST"),
        ("AGENTS.md", "SECOND"),
        (&format!("{folder}/context.md"), "THIRD"),
        (".revdeck/agents/review/security/context.md", "NEVER"),
    ]);
    let check = |desk: &mut Desk, opening: &str| {
        let prompt = system_prompt(desk);
        assert!(prompt.starts_with(opening) && !prompt.contains("NEVER"), "{prompt}");
        let places =
            ["FIRST", "SECOND", "THIRD", "# Reporting"].map(|mark| prompt.find(mark).unwrap());
        assert!(places.is_sorted());
    };
    check(&mut desk, "You review a change");
    desk.repo.write_user_file("agents/review/unified-reviewer.md", "Mine.");
    check(&mut desk, "Mine.");
    desk.install(&[(&format!("{folder}/agent.md"), "---\n---\nOurs.")]);
    check(&mut desk, "Ours.");
}

#[test]
fn a_folders_agents_file_reaches_only_its_own_files() {
    let mut desk = Desk::with_bug(finder([]));
    desk.install(&[("web/AGENTS.md", "Use signals."), ("web/ui/AGENTS.md", "No globals.")]);
    desk.repo.write("web/ui/a.ts", "a()\n");
    desk.review();
    assert_eq!(desk.requests().len(), 2);
    for request in desk.requests() {
        let is_inside = files_of(&request) == ["web/ui/a.ts"];
        assert_eq!(
            ["Use signals.", "No globals."].map(|rule| request.text().contains(rule)),
            [is_inside; 2]
        );
    }
}

#[test]
fn a_file_gives_the_same_agent_however_it_was_saved() {
    let clean = "---\nmodel: stand-in/own\ntools: [read]\n---\nOne.\n---\nTwo.\n";
    let request = |text: &str| {
        let mut desk = desk_with(text);
        desk.review();
        assert_eq!(desk.notices(), "");
        desk.requests().remove(0).body
    };
    let expected = request(clean);
    assert_eq!(
        (&expected["model"], expected["tools"].as_array().unwrap().len()),
        (&"own".into(), 4)
    );
    for variant in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("\n\n{}", clean.replacen("---", "---  ", 2)),
        clean.replace('\n', "\r"),
        clean.replace("model:", "Model:").replace("tools: [read]", "TOOLS: Read"),
    ] {
        assert_eq!(request(&variant), expected, "{variant:?}");
    }
}

#[test]
fn a_broken_file_is_named_with_its_line_before_any_request() {
    for (text, message) in [
        ("\n---\ndescription: A\nhidden: maybe\n---\nP", "agent.md:4"),
        ("---\ndescription: A\nP", "never ends"),
        ("---\ndescription: A\n---\n", "no prompt"),
        ("---\nthinkingLevel: extreme\n---\nP", "xhigh"),
        (
            "---\nskills: [sql]\n---\nP",
            ".revdeck/skills/sql/SKILL.md or .drs/skills/sql/SKILL.md or .agents/skills/sql/SKILL.md",
        ),
    ] {
        assert_has(desk_with(text).refusal(), message);
    }
    let mut desk = desk_with("---\nmodle: x\ndescripton: y\n---\nP");
    desk.review();
    assert_has(desk.notices(), "agent.md:2: unknown key \"modle\"");
    assert_has(desk.notices(), "did you mean description");
}

#[test]
fn an_unknown_or_unsafe_id_fails_before_any_request() {
    let mut desk = Desk::with_bug(finder([]));
    for (id, message) in [
        ("review/secruity", "did you mean review/security"),
        ("security", "namespace/name"),
        ("../review/sql", "namespace/name"),
        ("review/verifier", "cannot be a reviewer"),
    ] {
        desk.options.agents = vec!["review/sql".into(), id.into()];
        assert_has(desk.refusal(), message);
    }
}

#[test]
fn tools_merge_from_the_general_to_the_particular() {
    let mut desk = desk_with("---\ntools: {Grep: true, Glob: true}\n---\nP");
    desk.configure(
        "agents:\n  default: {tools: {Read: false, Skill: false}}\n  \
         namespaces: {review: {tools: {read: true, grep: false}}}\n  \
         overrides: {review/api: {tools: {Glob: false}}}",
    );
    desk.review();
    assert_eq!(desk.requests()[0].tools(), ["read", "grep", "report_finding", "finish"]);
}

#[test]
fn the_prompt_names_the_agents_skills_without_their_text() {
    let mut desk = desk_with("P");
    let skill = |about: &str| format!("---\nname: x\ndescription: {about}\n---\nUNLOADED");
    desk.install(&[
        (".agents/skills/sql/SKILL.md", &skill("Queries")),
        (".pi/skills/css/SKILL.md", &skill("Styles")),
        ("own/http/SKILL.md", &skill("Requests")),
    ]);
    for (settings, offered) in [
        ("", "- css: Styles\n- sql: Queries"),
        ("agents: {default: {skills: [sql]}}", "- sql: Queries"),
        ("agents: {paths: {skills: ./own/}}", "- http: Requests"),
    ] {
        desk.configure(settings);
        let prompt = system_prompt(&mut desk);
        assert_has(&prompt, &format!("task.\n\n{offered}\n\n"));
        assert!(!prompt.contains("UNLOADED"));
    }
}

#[cfg(unix)]
#[test]
fn the_users_agents_may_be_links_and_a_projects_may_not_lead_out() {
    let mut desk = Desk::with_bug(finder([]));
    desk.repo.write("../home/dotfiles/mine/agent.md", "Linked.");
    desk.repo.write_user_file("agents/review/README.md", "");
    let home = desk.repo.outside().join("home");
    let link = |to: &str, from| std::os::unix::fs::symlink(home.join(to), from).unwrap();
    link("dotfiles/mine/agent.md", desk.repo.root.join("AGENTS.md"));
    assert!(!system_prompt(&mut desk).contains("Linked."));
    assert_has(desk.notices(), "AGENTS.md");

    link("dotfiles/mine", home.join("config/agents/review/unified-reviewer"));
    assert!(system_prompt(&mut desk).starts_with("Linked."));
}
