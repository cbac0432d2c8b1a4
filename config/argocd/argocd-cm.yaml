# Health checks and actions for Argo CD, as a patch to its settings:
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file config/argocd/argocd-cm.yaml
#
# Scripts have no string library there.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.tranche.dev_BatchJob: |
    local status = obj.status or {}
    -- Being late is told, but is no ill health: that would fail the sync that brings the cure.
    local late = ""
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Late" and condition.status == "True" then
        late = "; late: " .. condition.message
      end
    end
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" then
          -- A suspended schedule is healthy too, or it would hold up a sync for ever.
          local health = "Progressing"
          if condition.status == "True" then
            health = "Healthy"
          elseif condition.reason == "InvalidJob" then
            health = "Degraded"
          end
          return {status = health, message = condition.message .. late}
        end
      end
    end
    return {status = "Progressing", message = "waiting for the operator"}

  resource.customizations.health.tranche.dev_BatchJobRun: |
    local status = obj.status or {}
    -- Being late is told, but is no ill health: that would fail the sync that brings the cure.
    local late = ""
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Late" and condition.status == "True" then
        late = "; late: " .. condition.message
      end
    end
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Finished" then
          local health = "Degraded"
          if condition.status ~= "True" then
            health = "Progressing"
          elseif status.batchStatus == "COMPLETED" then
            health = "Healthy"
          elseif status.batchStatus == "STOPPED" then
            health = "Suspended"
          end
          return {status = health, message = condition.message .. late}
        end
      end
    end
    return {status = "Progressing", message = "waiting for the operator"}

  resource.customizations.actions.tranche.dev_BatchJob: |
    discovery.lua: |
      local needsInput = false
      for _, parameter in ipairs(obj.spec.parameters or {}) do
        needsInput = needsInput or (parameter.default == nil and parameter.required ~= false)
      end
      return {["run-now"] = {displayName = "Run now", iconClass = "fa fa-fw fa-play", disabled = needsInput}}
    definitions:
      - name: run-now
        action.lua: |
          local os = require("os")
          local job = obj.metadata
          -- The owner shows the run under its job and keeps Argo CD from pruning it.
          -- It is not the controller, so the operator's history leaves the run alone.
          local run = {
            apiVersion = obj.apiVersion,
            kind = "BatchJobRun",
            metadata = {
              -- Unlike any tick's name, and within 63 characters.
              name = job.name .. "-m" .. os.time() % 1000000000,
              namespace = job.namespace,
              labels = {["tranche.dev/job"] = job.name},
              ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = job.name, uid = job.uid}},
            },
            spec = {jobName = job.name},
          }
          return {{operation = "create", resource = run}}

  resource.customizations.actions.tranche.dev_BatchJobRun: |
    discovery.lua: |
      local status = obj.status or {}
      local finished = false
      for _, condition in ipairs(status.conditions or {}) do
        finished = finished or (condition.type == "Finished" and condition.status == "True")
      end
      finished = finished and status.observedGeneration == obj.metadata.generation
      local resumable = finished and (status.batchStatus == "FAILED" or status.batchStatus == "STOPPED")
      -- A run that waits to restart need not sit out its backoff.
      resumable = resumable or (status.nextRestartTime ~= nil and status.observedGeneration == obj.metadata.generation)
      return {
        stop = {iconClass = "fa fa-fw fa-pause", disabled = finished or obj.spec.suspend == true},
        restart = {iconClass = "fa fa-fw fa-redo", disabled = not resumable},
      }
    definitions:
      - name: stop
        action.lua: |
          obj.spec.suspend = true
          return obj
      - name: restart
        action.lua: |
          local executions = obj.status.executions
          if executions[#executions].reason ~= "Suspended" then
            obj.spec.restart = (obj.spec.restart or 0) + 1
            obj.spec.restartFrom = nil
          end
          obj.spec.suspend = nil
          return obj
