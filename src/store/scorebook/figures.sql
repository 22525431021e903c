-- Every figure, defined once. `stats`, the cockpit and the digest run these queries on SQLite, and
-- the dashboards of assets/grafana hold them for PostgreSQL. Each starts at a line with its name.
-- {scope} stands for a condition on `created` and `project`, and {period} for what awards go by.
-- A run whose outcome is 'other' is no review, and only its cost counts.

-- name: quality
WITH cells AS MATERIALIZED (
    SELECT project, model, reviewer, severity, fate, count(*) AS n, sum(ratings) AS ratings,
        sum(score) AS score, count(nullif(ratings, 0)) AS rated, sum(replies) AS replies
    FROM revdeck_findings WHERE {scope} GROUP BY project, model, reviewer, severity, fate
), slices AS (
    SELECT 'week' AS dimension, week AS name, fate, count(*) AS n, sum(ratings) AS ratings,
        sum(score) AS score, count(nullif(ratings, 0)) AS rated, sum(replies) AS replies
    FROM revdeck_findings WHERE {scope} GROUP BY week, fate
    UNION ALL SELECT 'all', '', 'waiting', 0, 0, 0, 0, 0
    UNION ALL SELECT 'all', '', fate, n, ratings, score, rated, replies FROM cells
    UNION ALL SELECT 'model', model, fate, n, ratings, score, rated, replies FROM cells
    UNION ALL SELECT 'reviewer', reviewer, fate, n, ratings, score, rated, replies FROM cells
    UNION ALL SELECT 'severity', severity, fate, n, ratings, score, rated, replies FROM cells
    UNION ALL SELECT 'project', project, fate, n, ratings, score, rated, replies FROM cells
), fates AS (
    SELECT dimension, name, fate, sum(n) AS n, sum(ratings) AS ratings, sum(score) AS score,
        sum(rated) AS rated, sum(replies) AS replies
    FROM slices GROUP BY dimension, name, fate
), sums AS (
    SELECT dimension, name,
        sum(CASE WHEN fate <> 'dropped' THEN n ELSE 0 END) AS findings,
        sum(CASE WHEN fate IN ('accepted', 'resolved', 'fixed') THEN n ELSE 0 END) AS accepted,
        sum(CASE WHEN fate = 'fixed' THEN n ELSE 0 END) AS fixed,
        sum(CASE WHEN fate = 'dismissed' THEN n ELSE 0 END) AS dismissed,
        sum(CASE WHEN fate = 'ignored' THEN n ELSE 0 END) AS ignored,
        sum(CASE WHEN fate IN ('waiting', 'posted') THEN n ELSE 0 END) AS undecided,
        sum(CASE WHEN fate = 'dropped' THEN n ELSE 0 END) AS dropped,
        sum(ratings) AS ratings, 1.0 * sum(score) / nullif(sum(ratings), 0) AS average_rating,
        sum(rated) AS rated, sum(replies) AS replies
    FROM fates GROUP BY dimension, name
)
SELECT sums.*, findings - undecided AS decided,
    1.0 * accepted / nullif(findings - undecided, 0) AS acceptance
FROM sums

-- name: scores
SELECT score, count(*) AS ratings FROM revdeck_feedback
WHERE score IS NOT NULL AND {scope} GROUP BY score ORDER BY score

-- name: worst
SELECT id, rating, ratings, project, model, reviewer, severity, path, title, body, url
FROM revdeck_findings WHERE rating < 4 AND {scope}
ORDER BY rating, ratings DESC, created DESC, id LIMIT 25

-- name: health
WITH cells AS MATERIALIZED (
    SELECT project, week, outcome, count(nullif(outcome, 'other')) AS n,
        sum(CASE WHEN outcome <> 'other' THEN failed_over ELSE 0 END) AS failovers,
        sum(seconds) AS seconds, max(seconds) AS longest, sum(files) AS files,
        sum(tokens) AS tokens, sum(cost) AS cost, sum(misplaced) AS misplaced,
        sum(duplicate) AS duplicate, sum(refuted) AS refuted, sum(minor) AS minor,
        sum(over_budget) AS over_budget
    FROM revdeck_runs WHERE {scope} GROUP BY project, week, outcome
), slices AS (
    SELECT 'all' AS dimension, '' AS name, cells.* FROM cells
    UNION ALL SELECT 'all', '', '', '', '', 0, 0, 0.0, NULL, 0, 0, 0.0, 0, 0, 0, 0, 0
    UNION ALL SELECT 'week', week, cells.* FROM cells
    UNION ALL SELECT 'project', project, cells.* FROM cells
)
SELECT dimension, name, sum(n) AS runs,
    sum(CASE WHEN outcome = 'complete' THEN n ELSE 0 END) AS complete,
    sum(CASE WHEN outcome = 'incomplete' THEN n ELSE 0 END) AS incomplete,
    sum(CASE WHEN outcome = 'failed' THEN n ELSE 0 END) AS failed,
    sum(CASE WHEN outcome = 'complete' THEN 1.0 * n ELSE 0 END) / nullif(sum(n), 0) AS completion,
    sum(failovers) AS failovers, sum(seconds) / nullif(sum(n), 0) AS average_seconds,
    max(longest) AS longest_seconds, sum(files) AS files, sum(tokens) AS tokens,
    sum(cost) AS cost, sum(CASE WHEN outcome = 'other' THEN cost ELSE 0.0 END) AS other_cost,
    sum(CASE WHEN outcome <> 'other' THEN cost END) / nullif(sum(n), 0) AS cost_per_run,
    sum(misplaced) AS misplaced, sum(duplicate) AS duplicate, sum(refuted) AS refuted,
    sum(minor) AS minor, sum(over_budget) AS over_budget
FROM slices GROUP BY dimension, name

-- name: spending
SELECT model, count(*) AS runs, sum(failed) AS failures, sum(tokens) AS tokens, sum(cost) AS cost
FROM revdeck_bills WHERE {scope} GROUP BY model ORDER BY 5 DESC, 4 DESC, model

-- name: problems
SELECT created, project, outcome, reason, url FROM revdeck_runs
WHERE outcome <> 'complete' AND outcome <> 'other' AND {scope}
ORDER BY created DESC, id DESC LIMIT 10

-- name: effort
SELECT period, person, count(score) AS ratings, count(nullif(replies, 0)) AS answered,
    count(CASE WHEN score <= 2 AND replies > 0 THEN 1 END) AS explained,
    count(score) + 2 * count(nullif(replies, 0))
        + count(CASE WHEN score <= 2 AND replies > 0 THEN 1 END) AS points
FROM (SELECT {period} AS period, person, score, replies FROM revdeck_feedback WHERE {scope}) AS given
GROUP BY period, person

-- name: people
WITH people AS (
    SELECT person, sum(points) AS points, sum(ratings) AS ratings, sum(answered) AS answered,
        sum(explained) AS explained, count(*) AS weeks
    FROM ({effort}) AS effort GROUP BY person
)
SELECT rank() OVER (ORDER BY points DESC) AS place, people.*, substr(
    CASE WHEN ratings >= 200 THEN ', Gold rater' WHEN ratings >= 50 THEN ', Silver rater'
        WHEN ratings >= 10 THEN ', Bronze rater' ELSE '' END
    || CASE WHEN answered >= 10 THEN ', Correspondent' ELSE '' END
    || CASE WHEN explained >= 3 THEN ', Critic' ELSE '' END
    || CASE WHEN weeks >= 4 THEN ', Regular' ELSE '' END, 3) AS badges
FROM people ORDER BY points DESC, person

-- name: awards
WITH effort AS ({effort}), contests AS (
    SELECT period, 'Most points' AS award, person, points AS amount FROM effort
    UNION ALL SELECT period, 'Most ratings', person, ratings FROM effort
    UNION ALL SELECT period, 'Most replies', person, answered FROM effort
), ranked AS (
    SELECT contests.*, rank() OVER (PARTITION BY period, award ORDER BY amount DESC) AS place
    FROM contests WHERE amount > 0
)
SELECT period, award, person, amount FROM ranked WHERE place = 1 ORDER BY period DESC, award, person
