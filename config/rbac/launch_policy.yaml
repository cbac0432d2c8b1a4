# RBAC cannot tell one new run from another. This holds whoever may create runs,
# but not change them, to launching.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: launch
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [tranche.dev], apiVersions: ["*"], resources: [batchjobruns], operations: [CREATE]}
  variables:
    - name: isEditor
      expression: authorizer.requestResource.check('patch').allowed() || authorizer.requestResource.check('update').allowed()
    - name: isOperator
      expression: >-
        authorizer.group('tranche.dev').resource('batchjobruns').subresource('status').namespace(request.namespace).check('update').allowed()
    - name: spec
      expression: dyn(object.spec)
    - name: steering
      expression: >-
        variables.spec.filter(field, !(field in ['jobName', 'parameters', 'instanceKey', 'scheduledTime', 'restart', 'dryRun']) &&
        variables.spec[field] != false && variables.spec[field] != '')
    - name: isDue
      expression: >-
        has(variables.spec.scheduledTime) &&
        timestamp(variables.spec.scheduledTime) <= timestamp(dyn(object.metadata).creationTimestamp)
    # This is the run that the schedule itself would create, as `tranche backfill` does.
    - name: isTick
      expression: >-
        variables.isDue &&
        object.metadata.name == variables.spec.jobName + '-' + string(int(timestamp(variables.spec.scheduledTime))) &&
        size(variables.spec.?parameters.orValue({})) == 0 && variables.spec.?instanceKey.orValue('') == '' &&
        !has(dyn(object.metadata).ownerReferences)
  validations:
    - expression: size(variables.steering) == 0 || variables.isOperator || variables.isEditor
      messageExpression: "'spec.' + variables.steering[0] + ' needs the right to change BatchJobRuns, not only to create them'"
      reason: Forbidden
    - expression: "!has(variables.spec.scheduledTime) || variables.isDue || variables.isOperator || variables.isEditor"
      message: a spec.scheduledTime in the future needs the right to change BatchJobRuns, not only to create them
      reason: Forbidden
    - expression: "!object.metadata.name.matches('-[12][0-9]{9}$') || variables.isTick || variables.isOperator || variables.isEditor"
      message: a name that ends in a Unix time belongs to a schedule's tick; choose another, or use tranche backfill
      reason: Forbidden
    - expression: "!object.metadata.name.matches('-x[0-9a-f]{9}$') || variables.isOperator || variables.isEditor"
      message: a name that ends in -x and nine hexadecimal digits belongs to a run that follows another job; choose another
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: launch
spec:
  policyName: launch
  validationActions: [Deny]
