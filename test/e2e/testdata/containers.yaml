apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: containers
spec:
  parameters: [{name: text, default: "$('$' + '(HIDDEN)')"}]
  pod:
    env: [{name: HIDDEN, valueFrom: {secretKeyRef: {name: hidden, key: token}}}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: twice
      container:
        image: busybox:local
        workingDir: /data
        command: [sh, -c, 'test -e once || { touch once; exit 3; }; echo "{\"rounds\": 2}" >/dev/termination-log']
      transitions:
        - {exitCode: "3", to: twice}
        - {exitCode: COMPLETED, to: gate}
    - name: gate
      container:
        image: busybox:local
        command: [sh, -c, 'echo "$0 $TRANCHE_PARAM_TEXT $ROUNDS" >/data/seen; test -e /data/gate || { echo trying $HIDDEN; echo the gate is shut >/dev/termination-log; exit 9; }']
        args: ["$(params.text)"]
        env: [{name: ROUNDS, value: "$(context.rounds)"}]
    - name: slow
      container:
        image: busybox:local
        command: [sh, -c, 'trap "exit 0" TERM; printf . >>/data/starts; sleep 600 & wait']
