#!/bin/sh
# Waits for a Kubernetes job to complete or fail.
# Usage: watch-k8s-job.sh NAMESPACE JOB [EVT-FLAG...]
namespace=${1:?usage: $0 NAMESPACE JOB} job=${2:?usage: $0 NAMESPACE JOB}
shift 2
exec evt poll --every 15s "$@" --done '^Complete=True' --failed '^Failed=True' \
  -- kubectl get job "$job" --namespace "$namespace" \
  --output 'jsonpath={range .status.conditions[*]}{.type}={.status} {.reason} {.message}{"\n"}{end}'
