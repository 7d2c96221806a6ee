#!/bin/sh
# Waits for a Kubernetes job to complete or fail, and tells once of a pod that cannot start.
# Usage: watch-k8s-job.sh NAMESPACE JOB [EVT-FLAG...]
# shellcheck disable=SC2016 # The probe expands its own words.
namespace=${1:?usage: $0 NAMESPACE JOB} job=${2:?usage: $0 NAMESPACE JOB}
shift 2

conditions='{.kind}{"\n"}{range .status.conditions[*]}{.type}={.status} {.reason} {.message}{"\n"}{end}'
container='{.name}: {.state.waiting.reason}{.state.terminated.reason} {.state.waiting.message}{.state.terminated.exitCode} {.lastState.terminated.reason}'
pods='{range .items[*]}pod {.metadata.name} {.status.phase} {.status.reason}{range .status.conditions[?(@.reason=="Unschedulable")]}{.reason} {.message}{end}'
pods="$pods{range .status.initContainerStatuses[*]} $container{end}{range .status.containerStatuses[*]} $container{end}"'{"\n"}{end}'

# Only the job's conditions decide, so leave to list pods is not needed.
probe='job=$(kubectl get job "$2" --namespace "$1" --ignore-not-found --output "jsonpath=$3") || exit 255
if [ -z "$job" ]; then
  echo "there is no job $2 in $1; one with ttlSecondsAfterFinished is deleted with its result" >&2
  exit 255
fi
kubectl get pods --namespace "$1" --selector "job-name=$2" --output "jsonpath=$4" | tr -s " "
echo "$job" | sed 1d'

exec evt poll --every 15s "$@" --done '^Complete=True' --failed '^Failed=True' \
  --match '^pod .*(Unschedulable|ImagePullBackOff|InvalidImageName|CreateContainer\w*Error)' --dedupe \
  -- sh -c "$probe" sh "$namespace" "$job" "$conditions" "$pods"
