apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: football
spec:
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
    volumeMounts: [{name: data, mountPath: /data, readOnly: true}]
  steps:
    - name: prepare
      sql:
        connection: db
        statements:
          - text: CREATE TABLE players (id text, last_name text, first_name text, position text, birth_year int, debut_year int)
          - text: >-
              CREATE TABLE games (id text, year int, team text, week int, opponent text, completes int, attempts int,
              passing_yards int, passing_td int, interceptions int, rushes int, rush_yards int, receptions int,
              reception_yards int, total_td int)
    - name: players
      reader:
        csv:
          path: /data/player.csv
          header: false
          fields: [{name: id}, {name: last_name}, {name: first_name}, {name: position}, {name: birth_year}, {name: debut_year}]
      writers:
        - sql: {connection: db, table: players}
    - name: games
      reader:
        csv:
          path: /data/games.csv
          header: false
          fields:
            [{name: id}, {name: year}, {name: team}, {name: week}, {name: opponent}, {name: completes}, {name: attempts},
             {name: passing_yards}, {name: passing_td}, {name: interceptions}, {name: rushes}, {name: rush_yards},
             {name: receptions}, {name: reception_yards}, {name: total_td}]
      writers:
        - sql: {connection: db, table: games}
    - name: summarize
      sql:
        connection: db
        statements:
          - text: CREATE TABLE summary AS SELECT id, year, sum(total_td) AS total_td FROM games GROUP BY id, year
