# Sends each file to the specialists for its kind. Select it with `review.profile: specialists`,
# or copy it to .revdeck/profiles/ and edit it. Each file and reviewer is one conversation.
version: 1

exclude: ["*.snap", "*.svg", "*.po", "*.pot", "*.map"]

file_types: # the first match wins
  - name: test
    match:
      - "test/*"
      - "tests/*"
      - "*/test/*"
      - "*/tests/*"
      - "__tests__/*"
      - "*/__tests__/*"
      - "test_*.py"
      - "*_test.*"
      - "*_spec.rb"
      - "*.test.*"
      - "*.spec.*"
      - "*Test.{java,kt,php}"
      - "*Tests.{cs,swift}"
    reviewers: [test_reviewer]
  - name: sql
    match: ["*.sql", "*.prisma", "migrations/*", "*/migrations/*", "db/migrate/*"]
    reviewers: [sql_reviewer]
  - name: frontend
    match: ["*.{tsx,jsx,vue,svelte,astro,html,css,scss,sass,less}"]
    reviewers: [frontend_reviewer]
  - name: service
    match: ["*.{go,rs,py,rb,java,kt,scala,cs,php,ts,js,mjs,ex,swift,c,cc,cpp,h,hpp}"]
    reviewers: [unified_reviewer, business_logic_reviewer, security_reviewer]
  - name: deployment
    match: [".github/workflows/*", ".gitlab-ci.yml", "Dockerfile*", "*.tf", "*.sh"]
    reviewers: [unified_reviewer, security_reviewer]
  - name: other
    match: ["*"]
    reviewers: [unified_reviewer]

# Files of these types also go to the SQL reviewer when their changed lines hold SQL.
sql_routing:
  scan_file_types: [service]
