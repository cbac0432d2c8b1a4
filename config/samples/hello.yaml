# The smallest job: four words in capitals, one to a chunk, with a log line at either end.
#
#   tranche run -f config/samples/hello.yaml
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: hello
spec:
  listeners:
    - events: [beforeJob, afterJob]
      log: {message: "status=$(run.batchStatus)"}
  steps:
    - name: shout
      chunkSize: 1
      reader:
        list:
          items: [{word: zero}, {word: one}, {word: two}, {word: three}]
      processors:
        - set: [{name: word, expr: "item.word.upperAscii()"}]
      writers:
        - log: {}
