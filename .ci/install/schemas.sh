# shellcheck shell=bash
# Azure's schemas are not kept in this repository. The CI machine has them beside the checkout.
export AGENTCORE_TEST_SCHEMAS="${AGENTCORE_TEST_SCHEMAS:-$PWD/../shared/schemas}"
