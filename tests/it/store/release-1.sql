-- Records as the first release wrote them. Every later release must read them: never edit this
-- file to make a test pass, add a migration.
PRAGMA user_version = 1;

INSERT INTO threads VALUES (1, 'branch:main', '{"id":1,
  "anchor":{"path":"src/store.rs","span":{"side":"new","lines":{"start":3,"end":3},
    "quote":"    if entry.expires_at > now {","above":[18274449,150097731],
    "below":[1729300645,0,2856737855,0],"rival":null,"rank":[0,1]}},
  "origin":{"kind":"agent","agent":"review/unified-reviewer","model":"stand-in/model"},
  "state":"fixed","severity":"HIGH","category":"QUALITY","title":"Title","body":"Problem",
  "solution":"Solution","suggestion":"code","original":["First","Words"],"verification":"verified",
  "reason":"Reason","merged_into":2,
  "replies":[{"origin":{"kind":"user"},"body":"Reply","created":"2020-01-02T00:00:00Z"}],
  "created":"2020-01-01T00:00:00.5Z"}', 0, 1, NULL, NULL, 1, 1);

INSERT INTO threads VALUES (2, 'branch:main', '{"id":2,
  "anchor":{"path":[233,46,99],"span":null},"origin":{"kind":"check","name":"secrets"},
  "state":"dropped","severity":null,"category":null,"title":"","body":"","solution":"",
  "suggestion":null,"original":null,"verification":"notneeded","reason":null,"merged_into":null,
  "replies":[],"created":"2020-01-01T00:00:00Z"}', 0, 0, NULL, NULL, 2, 2);

INSERT INTO drafts VALUES
  ('{"comment":{"path":"src/store.rs","span":null}}', 'Comment', NULL, 'branch:main', NULL, 1),
  ('{"edit":1}', 'Edit', 1, 'branch:main', NULL, 2),
  ('{"reply":1}', 'Reply', 1, 'branch:main', NULL, 3),
  ('{"dismissal":1}', 'Dismissal', 1, 'branch:main', NULL, 4);

INSERT INTO marks VALUES ('branch:main', 4435291741391780505, NULL, 1);

INSERT INTO patches VALUES (1, CAST('ROOT' AS BLOB), 'new file', '[[1,"accepted"]]', 1, 1);
INSERT INTO edits VALUES (1, 0, CAST('added.txt' AS BLOB), NULL, CAST('added' AS BLOB), NULL);

INSERT INTO receipts VALUES ('branch:main', '{"paths":2957108954806081081,"contents":[11309917078231806357,null]}', '{
  "coverage":[{"path":"added.txt","status":"reviewed","reason":null},
    {"path":"src/store.rs","status":"failed","reason":"Reason"}],
  "findings":[1],
  "agents":[{"agent":"review/unified-reviewer","model":"stand-in/model","success":true,"turns":2,
    "usage":{"input":1,"output":2,"cache_read":3,"cache_write":4,"cost":0.5}}],
  "summaries":["Summary"],"incomplete":"Why"}', 1);
