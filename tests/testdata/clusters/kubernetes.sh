#!/bin/sh
# Runs a Kubernetes control plane with no kubelet in the current folder, for a network that has only loopback.
set -eu
openssl genrsa -out accounts.key 2048
echo 'made-up-token,tester,1,system:masters' >tokens.csv
cat >kubeconfig <<END
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}}]
users: [{name: test, user: {token: made-up-token}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
END
etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
	--cert-dir certificates --token-auth-file tokens.csv --disable-admission-plugins ServiceAccount --service-cluster-ip-range 10.0.0.0/24 \
	--service-account-issuer test --service-account-key-file accounts.key --service-account-signing-key-file accounts.key &
until kubectl get --raw /readyz >/dev/null 2>&1; do sleep .2; done
kube-scheduler --kubeconfig kubeconfig --secure-port 0 --leader-elect=false &
kube-controller-manager --kubeconfig kubeconfig --secure-port 0 --leader-elect=false --controllers job,ttl-after-finished,garbagecollector &
wait
