"""Solvers for the tests."""

import yaml

from tests.support.basics import ROOT

DEPLOY = ROOT / "deploy"
LEDGER = {"urlSecretRef": {"name": "overnight", "key": "db"}}
SERVER = {
    "url": "http://server.test:8080/",
    "tokenSecretRef": {"name": "overnight", "key": "token"},
}
LOGIN = {
    "usernameSecretRef": {"name": "mq", "key": "user"},
    "passwordSecretRef": {"name": "mq", "key": "pass"},
}
ARTEMIS = {"host": "mq.test", "managementHost": "console.test", **LOGIN}
SQS = {"region": "eu-west-1", "accountId": "123456789012"}
DYNAMIC = {"dynamic": True, "replicas": 12}


def solver(name="routes", container=None, **spec):
    """With a ledger and a fixed count, unless `spec` says otherwise. None leaves a field out."""
    worker = {"name": "worker", "image": "overnight:0.1.0", **(container or {})}
    usual = {
        "models": [{"name": "routing"}],
        "ledger": LEDGER,
        "template": {"spec": {"containers": [worker]}},
    }
    return {
        "apiVersion": "overnight.planning/v1alpha1",
        "kind": "Solver",
        "metadata": {"name": name},
        "spec": {key: value for key, value in (usual | spec).items() if value is not None},
    }


def crd_schema():
    crd = yaml.safe_load((DEPLOY / "operator/crd.yaml").read_text())
    return crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]


# Each with words that both the API server and `operator render` must say in refusing it.
MISTAKES = [
    (solver(ledger=None), "give a ledger, an amqBroker or sqs"),
    (solver(amqBroker=ARTEMIS, sqs=SQS), "not both"),
    (solver(ledger=None, amqBroker={"host": "mq"}, scaling=DYNAMIC), "dynamic scaling needs"),
    (solver(amqBroker={"host": "mq", "managementHost": "mq"}), "KEDA needs usernameSecretRef"),
    (solver(amqBroker={"host": "mq", "usernameSecretRef": LOGIN["usernameSecretRef"]}), "together"),
    (solver(amqBroker=ARTEMIS | {"flavor": "classic", "createAddresses": True}), "Artemis only"),
    (solver(amqBroker={"host": "user:password@mq"}), "spec.amqBroker.host"),
    (solver(sqs=SQS | {"accessKeyIdSecretRef": LOGIN["usernameSecretRef"]}), "together"),
    (solver(sqs=SQS | {"accountId": 123456789012}), "spec.sqs.accountId"),
    (solver(scaling={"dynamic": True, "replicas": 2, "minReplicas": 3}), "is the maximum"),
    (solver(scaling={"replica": 2}), "spec.scaling.replica"),
    (solver(models=[]), "spec.models"),
    (solver(models=[{"name": "tour.py:tour"}]), "name"),
    (solver(models=[{"name": "a"}, {"name": "a"}]), "spec"),
    (
        solver(models=[{"name": "a", "source": "a.py", "follow": True}]),
        "source or follow, not both",
    ),
    (solver(models=[{"name": "a", "follow": True}], ledger=None, sqs=SQS), "needs a ledger"),
    (solver(slots=0), "spec.slots"),
    (solver(template={"spec": {"containers": []}}), "spec.template.spec.containers"),
    (solver(name="x" * 55), "at most 54 characters"),
]
