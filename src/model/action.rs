//! Every named intent. This one table feeds the keymaps, palette, help, footer and docs.

/// Who is listening to the keyboard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Context {
    /// The three panes.
    Main,
    /// The palette, pickers and search.
    Prompt,
    /// The comment editor.
    Editor,
    /// Help, previews and questions.
    Dialog,
    /// The runs view.
    Runs,
    /// The plan view.
    Plans,
    /// The statistics view.
    Stats,
}

macro_rules! actions {
    ($($group:ident $heading:literal { $($name:ident in $($context:ident)|+ $about:literal,)+ })+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Action { $($group($group),)+ }

        $(
            #[doc = $heading]
            #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
            pub enum $group { $(#[doc = $about] $name,)+ }

            impl From<$group> for Action {
                fn from(action: $group) -> Self {
                    Self::$group(action)
                }
            }
        )+

        impl Action {
            /// Every action under its heading.
            pub const GROUPS: &[(&str, &[Self])] = &[$(($heading, &[$(Self::$group($group::$name),)+]),)+];

            pub fn about(self) -> &'static str {
                match self { $($(Self::$group($group::$name) => $about,)+)+ }
            }

            pub fn contexts(self) -> &'static [Context] {
                match self { $($(Self::$group($group::$name) => &[$(Context::$context),+],)+)+ }
            }

            fn variant(self) -> &'static str {
                match self { $($(Self::$group($group::$name) => stringify!($name),)+)+ }
            }
        }
    };
}

actions! {
    Run "Reviewing" {
        Review          in Main "Review the change",
        ReviewAfresh    in Main "Review again, ignoring cached results",
        RunChecks       in Main "Run the built-in checks, with no model",
        StopReview      in Main "Stop the review and keep its findings",
        ShowCoverage    in Main "Show what was and was not reviewed",
    }
    Triage "Findings and threads" {
        Accept          in Main "Accept the finding",
        Edit            in Main "Edit the finding or comment",
        Dismiss         in Main "Dismiss the finding",
        DismissWithReason in Main "Dismiss the finding with a reason",
        Apply           in Main "Preview and apply the suggestion",
        Reply           in Main "Reply to the thread",
        Resolve         in Main "Resolve the thread",
        Reopen          in Main "Reopen the thread",
        Delete          in Main "Delete your comment",
        MakeRule        in Main "Turn a dismissal into a project instruction",
        AcceptAll       in Main "Accept every listed finding",
        DismissAll      in Main "Dismiss every listed finding",
    }
    Pulls "Pull requests" {
        PickPull        in Main "Open a pull or merge request",
        ShowPull        in Main "Show its description, checks and reviews",
        NextAwaiting    in Main "Go to the next thread that awaits you",
        Publish         in Main "Preview and publish your review",
        PublishThread   in Main "Preview and publish only this thread",
        ChangeVerdict   in Dialog "In the preview: comment, approve or request changes",
        WriteSummary    in Dialog "In the preview: write the summary",
        React           in Main "React to a comment with an emoji",
        ToggleSinceReview in Main "Show only what changed since your last review",
        RefreshPull     in Main "Read its threads and checks again now",
        CopyLink        in Main "Copy the link to the thread or pull request",
    }
    Flow "Fixes and workflows" {
        Fix             in Main "Have an agent fix the finding or comment",
        FixListed       in Main "Choose listed threads for an agent to fix",
        PickWorkflow    in Main "Pick a workflow to run",
        ShowQuestion    in Main|Runs|Plans "Open the question of a run",
        ToggleRuns      in Main|Runs|Plans "Show the runs, or go back",
        OlderRun        in Runs "Show the run before this one",
        NewerRun        in Runs "Show the run after this one",
        CancelRun       in Runs "Cancel the run",
        Rerun           in Runs "Run again from the node that failed",
        CopyOutput      in Runs "Copy the result, or the node's output",
    }
    Talk "Asking an agent" {
        Ask             in Main "Ask about the finding, thread, selection or line",
        AskAboutChange  in Main "Ask about the change as a whole",
        PickConversation in Main "Pick an earlier conversation",
        PickMode        in Main "Pick the mode: who answers, and whether it may edit",
    }
    Plans "Plans" {
        TogglePlans     in Main|Plans "Show the plans, or go back",
        NewPlan         in Main|Plans "Have the planner write a plan",
        PlanHelp        in Main "List the verbs of /plan",
        OlderPlan       in Plans "Show the plan before this one",
        NewerPlan       in Plans "Show the plan after this one",
        OpenPhase       in Plans "Open the phase's diff for review",
        Annotate        in Plans "Open the plan, to comment on its lines",
        EditPlan        in Plans "Open the plan in your editor",
        UpdatePlan      in Plans "Have the planner work in annotations and instructions",
        FinalizePlan    in Plans "Validate the plan and mark it ready",
        GoPlan          in Plans "Carry the plan out, or resume it",
        GoInBackground  in Plans "Carry the plan out in the background",
        StopPlan        in Plans "Stop the planner or the plan",
    }
    Stats "Ratings and statistics" {
        RateOne         in Main "Rate the finding 1: wrong",
        RateTwo         in Main "Rate the finding 2: not worth reading",
        RateThree       in Main "Rate the finding 3: fair",
        RateFour        in Main "Rate the finding 4: useful",
        RateFive        in Main "Rate the finding 5: a real catch",
        Unrate          in Main "Take your rating back",
        ToggleStats     in Main|Stats "Show the statistics, or go back",
        NextPage        in Stats "Show the next page of charts",
        PreviousPage    in Stats "Show the previous page of charts",
        ChangePeriod    in Stats "Count all time, or the last 12 weeks, 4 weeks or 7 days",
        ChangeProject   in Stats "Count all projects, or each in turn",
        ReadComment     in Stats "Read the worst-rated comment under the cursor",
    }
    Write "Commenting" {
        Select          in Main "Start or end a selection of lines",
        Comment         in Main "Comment on the line or selection",
        CommentOnFile   in Main "Comment on the file",
        Suggest         in Main "Suggest new code for the line or selection",
        ResumeDraft     in Main "Go on with the latest draft",
        Copy            in Main "Copy the selection, thread or line",
        CopyAll         in Main "Copy the listed open threads as Markdown",
    }
    Motion "Moving" {
        Down            in Main|Dialog|Prompt|Runs|Plans|Stats "Move down",
        Up              in Main|Dialog|Prompt|Runs|Plans|Stats "Move up",
        HalfPageDown    in Main|Dialog|Runs|Plans|Stats "Move half a page down",
        HalfPageUp      in Main|Dialog|Runs|Plans|Stats "Move half a page up",
        PageDown        in Main|Dialog|Prompt|Runs|Plans|Stats "Move a page down",
        PageUp          in Main|Dialog|Prompt|Runs|Plans|Stats "Move a page up",
        ScrollDown      in Main|Runs|Plans|Stats "Scroll down a line",
        ScrollUp        in Main|Runs|Plans|Stats "Scroll up a line",
        Top             in Main|Dialog|Runs|Plans|Stats "Go to the top",
        Bottom          in Main|Dialog|Runs|Plans|Stats "Go to the bottom",
        Left            in Main "Scroll left, or close the folder",
        Right           in Main "Scroll right, or open the folder",
    }
    Jump "Jumping" {
        NextHunk        in Main "Go to the next hunk",
        PreviousHunk    in Main "Go to the previous hunk",
        NextFile        in Main|Dialog "Go to the next file",
        PreviousFile    in Main|Dialog "Go to the previous file",
        NextThread      in Main "Go to the next thread",
        PreviousThread  in Main "Go to the previous thread",
        Search          in Main|Runs|Plans|Stats "Search the diff, or run a verb",
        NextMatch       in Main "Go to the next match",
        PreviousMatch   in Main "Go to the previous match",
        FindFile        in Main "Find a file by name",
        NextPane        in Main "Focus the next pane",
        PreviousPane    in Main "Focus the previous pane",
        NextCommit      in Main "Show the next commit",
        PreviousCommit  in Main "Show the previous commit",
        PickCommit      in Main "Pick a commit of the branch",
        PickTarget      in Main "Show another change: staged, a branch, a range",
    }
    View "Viewing" {
        Open            in Main "Open or close what is under the cursor",
        ExpandContext   in Main "Show more lines around the hunk",
        ToggleWholeFile in Main "Show the whole file, or only its hunks",
        ToggleFold      in Main "Fold or unfold the file",
        ToggleSplit     in Main "Switch between unified and split view",
        SwitchSide      in Main "Move to the other side of the split view",
        ToggleWrap      in Main "Wrap long lines, or scroll sideways",
        ToggleWhitespace in Main "Ignore or show whitespace changes",
        ToggleOnlyNew   in Main "Show only what you have not viewed",
        ToggleFiles     in Main "Hide or show the file tree",
        ToggleFindings  in Main "Hide or show the findings pane",
        Zoom            in Main "Fill the screen with this pane, or restore",
        Center          in Main "Scroll the cursor to the middle",
        PickTheme       in Main "Pick a theme",
    }
    Filter "Filtering threads" {
        ToggleDropped   in Main "List dropped findings with their reasons, or go back",
        FilterState     in Main "Filter threads by state",
        FilterSeverity  in Main "Filter threads by severity",
        FilterOrigin    in Main "Filter threads by origin",
        ClearFilters    in Main "Clear the thread filters",
    }
    Work "The working tree" {
        MarkHunk        in Main "Mark the hunk as viewed, or clear the mark",
        MarkFile        in Main "Mark the file as viewed, or clear the mark",
        StageHunk       in Main "Stage the hunk or selection",
        StageFile       in Main "Stage the file",
        UnstageHunk     in Main "Unstage the hunk or selection",
        UnstageFile     in Main "Unstage the file",
        EditFile        in Main "Open the file at this line in your editor",
        Undo            in Main "Undo the last verdict or applied change",
        Reload          in Main "Reload the diff and redraw the screen",
        TogglePause     in Main "Pause or resume live reload",
    }
    General "General" {
        Palette         in Main|Runs|Plans|Stats "Open the command palette",
        Help            in Main|Runs|Plans|Stats "Show the keys",
        Confirm         in Prompt|Dialog "Confirm",
        Tick            in Dialog "Take or leave the file or thread",
        Refuse          in Dialog "Say no",
        Save            in Editor "Save the text",
        ExternalEditor  in Editor "Go on writing in your editor",
        Cancel          in Main|Prompt|Editor|Dialog|Runs|Plans|Stats "Close or clear; typed text stays as a draft",
        Suspend         in Main|Prompt|Editor|Dialog|Runs|Plans|Stats "Suspend to the shell",
        Quit            in Main|Prompt|Editor|Dialog|Runs|Plans|Stats "Quit",
    }
}

impl Action {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::GROUPS.iter().flat_map(|(_, actions)| *actions).copied()
    }

    /// The name that keymap files use: `next-hunk`.
    pub fn name(self) -> String {
        let mut name = String::new();
        for c in self.variant().chars() {
            if c.is_ascii_uppercase() && !name.is_empty() {
                name.push('-');
            }
            name.push(c.to_ascii_lowercase());
        }
        name
    }

    /// The action that `name` means, whatever its letter case and separators.
    pub fn named(name: &str) -> Option<Self> {
        let letters = name.replace(['-', '_', ' '], "");
        Self::all().find(|action| action.variant().eq_ignore_ascii_case(&letters))
    }
}

impl Context {
    pub const ALL: [Self; 7] = [
        Self::Main,
        Self::Prompt,
        Self::Editor,
        Self::Dialog,
        Self::Runs,
        Self::Plans,
        Self::Stats,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Prompt => "prompt",
            Self::Editor => "editor",
            Self::Dialog => "dialog",
            Self::Runs => "runs",
            Self::Plans => "plans",
            Self::Stats => "stats",
        }
    }
}
