apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: football}
spec:
  connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}]
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: football, readOnly: true}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: prepare
      sql:
        connection: db
        statements:
          - text: >-
              CREATE TABLE players (id text PRIMARY KEY, last_name text, first_name text, position text, birth_year int, debut_year int)
          - text: CREATE TABLE recruits (LIKE players)
          - text: >-
              CREATE TABLE games (id text, year int, team text, week int, opponent text, completes int, attempts int,
              passing_yards int, passing_td int, interceptions int, rushes int, rush_yards int, receptions int,
              reception_yards int, total_td int)
    - name: players
      reader:
        csv:
          path: /data/player.csv
          header: false
          fields: &player
            - {name: id}
            - {name: last_name}
            - {name: first_name}
            - {name: position}
            - {name: birth_year, type: int, required: true}
            - {name: debut_year, type: int}
      writers: [{sql: {connection: db, table: players}}]
    - name: recruits
      reader:
        csv: {path: /data/player-containsBadRecords.csv, header: false, fields: *player}
      writers: [{sql: {connection: db, table: recruits}}]
      skip: {limit: 5, rejects: {path: rejects.jsonl}}
    - name: games # read as strings, which convert to the columns' types
      reader:
        csv:
          path: /data/games.csv
          header: false
          fields:
            - {name: id}
            - {name: year}
            - {name: team}
            - {name: week}
            - {name: opponent}
            - {name: completes}
            - {name: attempts}
            - {name: passing_yards}
            - {name: passing_td}
            - {name: interceptions}
            - {name: rushes}
            - {name: rush_yards}
            - {name: receptions}
            - {name: reception_yards}
            - {name: total_td}
      writers: [{sql: {connection: db, table: games}}]
    - name: summarize
      sql:
        connection: db
        statements:
          - text: CREATE TABLE seasons AS SELECT id, year, sum(passing_yards) AS passing_yards FROM games GROUP BY id, year
