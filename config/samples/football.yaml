# Spring Batch's football job: load players, load games, and sum up each player's seasons.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: football
spec:
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: football, readOnly: true}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: prepare
      sql:
        connection: db
        statements:
          - text: |
              CREATE TABLE IF NOT EXISTS players (id text PRIMARY KEY, last_name text, first_name text, position text,
                birth_year int, debut_year int);
              CREATE TABLE IF NOT EXISTS games (id text, year int, team text, week int, opponent text, completes int,
                attempts int, passing_yards int, passing_td int, interceptions int, rushes int, rush_yards int,
                receptions int, reception_yards int, total_td int);
              CREATE TABLE IF NOT EXISTS seasons (id text, year int, completes int, attempts int, passing_yards int,
                passing_td int, interceptions int, rushes int, rush_yards int, receptions int, reception_yards int,
                total_td int, PRIMARY KEY (id, year))
    - name: players
      reader:
        csv:
          path: /data/player.csv
          header: false
          fields: [{name: id}, {name: last_name}, {name: first_name}, {name: position}, {name: birth_year}, {name: debut_year}]
      writers:
        - sql: {connection: db, table: players, mode: Upsert}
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
        - sql: {connection: db, table: games, mode: Replace}
    - name: summarize
      reader:
        sql:
          connection: db
          query: |
            SELECT id, year, sum(completes) AS completes, sum(attempts) AS attempts, sum(passing_yards) AS passing_yards,
              sum(passing_td) AS passing_td, sum(interceptions) AS interceptions, sum(rushes) AS rushes,
              sum(rush_yards) AS rush_yards, sum(receptions) AS receptions, sum(reception_yards) AS reception_yards,
              sum(total_td) AS total_td
            FROM games JOIN players USING (id) GROUP BY id, year
          keys: [id, year]
      writers:
        - sql: {connection: db, table: seasons, mode: Replace}
