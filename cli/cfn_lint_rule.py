"""A rule for `cfn-lint --append-rules`. cfn-lint's own --registry-schemas passes by every Custom:: type."""

import json
from pathlib import Path

from cfnlint.jsonschema import StandardValidator
from cfnlint.rules import CloudFormationLintRule, RuleMatch


class CfnKubernetesProperties(CloudFormationLintRule):
    id = "E9801"
    shortdesc = "Properties of cfn-kubernetes resources"
    description = "Checks the resource types of cfn-kubernetes against their JSON Schema"
    tags = ["resources"]

    def match(self, cfn):
        schema = json.loads(Path(__file__).with_name("template.json").read_text(encoding="utf-8"))
        errors = StandardValidator(schema).iter_errors(cfn.template)
        return [RuleMatch(list(error.path), error.message) for error in errors]
