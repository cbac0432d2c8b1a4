# Loads transfers into a graph, and counts whom each account has paid.
#
#   tranche run -f config/samples/neo4j.yaml --connection graph=neo4j://neo4j:PASSWORD@localhost
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: neo4j
spec:
  connections:
    - {name: graph, urlFrom: {secretKeyRef: {name: graph, key: url}}}
  steps:
    - name: load
      reader:
        list:
          items:
            - {id: 1, payer: ada, payee: ben}
            - {id: 2, payer: ada, payee: cy}
      writers:
        - neo4j:
            connection: graph
            cypher: |
              MERGE (a:Account {name: item.payer})
              MERGE (b:Account {name: item.payee})
              MERGE (a)-[:PAID {id: item.id}]->(b)
    - name: report
      reader:
        neo4j:
          connection: graph
          cypher: MATCH (a:Account)-[:PAID]->(b) RETURN a.name AS name, count(DISTINCT b) AS payees
          keys: [name]
      writers:
        - log: {message: "$(item.name) has paid $(item.payees) accounts"}
