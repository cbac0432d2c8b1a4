apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tranche
spec:
  groups:
    - name: tranche
      rules:
        - alert: TrancheRunFailed
          expr: max by (namespace, batchjob) (tranche_last_run_failed) == 1
          labels: {severity: warning}
          annotations:
            summary: The last run of {{ $labels.namespace }}/{{ $labels.batchjob }} failed.
        - alert: TrancheJobLate
          expr: max by (namespace, batchjob) (tranche_late_runs) > 0
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.batchjob }} has work that did not complete within its dueWithin."
            description: The BatchJob's Late condition names it, and status.waitingFor says what holds it up.
        - alert: TrancheInstanceUnfinished
          expr: max by (namespace, batchjob) (tranche_unfinished_instances) > 0
          for: 1d
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.batchjob }} has work that nobody has resumed or abandoned."
        - alert: TrancheJobInvalid
          expr: max by (namespace, batchjob) (tranche_job_ready) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.batchjob }} cannot run; its Ready condition says why."
        - alert: TrancheTicksMissed
          expr: time() - max by (namespace, batchjob) (tranche_schedule_last_missed_timestamp_seconds) < 86400
          labels: {severity: info}
          annotations:
            summary: A tick of {{ $labels.namespace }}/{{ $labels.batchjob }} got no run in the last day.
        - alert: TrancheScheduleHeld
          expr: time() - max by (namespace, batchjob) (tranche_schedule_next_timestamp_seconds) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.batchjob }} has been unable to start its next tick for an hour."
        - alert: TrancheSlotHoldsMuchLog
          expr: max by (namespace, batchjob, step, slot) (tranche_slot_held_bytes) > 5 * 2^30
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The slot {{ $labels.slot }} of {{ $labels.namespace }}/{{ $labels.batchjob }} holds back {{ $value | humanize1024 }}B of its source's log.
        - alert: TrancheSlotUnread
          expr: time() - max by (namespace, batchjob, step, slot) (tranche_slot_due_timestamp_seconds) > 3600
          labels: {severity: critical}
          annotations:
            summary: No run of {{ $labels.namespace }}/{{ $labels.batchjob }} reads the slot {{ $labels.slot }}, so its source's disk is filling.
            description: Get the job running again, or drop the slot with tranche slots --drop.
        - alert: TrancheNamespaceUnserved
          expr: max by (namespace) (tranche_namespace_unserved) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The operator was told to serve {{ $labels.namespace }}, and has no rights there.
        - alert: TrancheOperatorDown
          expr: absent(leader_election_master_status{name="operator.tranche.dev"} == 1)
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: No Tranche operator is working, so no run starts and no lost pod is replaced.
