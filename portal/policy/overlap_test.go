package policy_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/portal/policy"
)

func TestWhichTypesAreTheSameInTwoTools(t *testing.T) {
	for _, test := range []struct {
		inModule, asCRD string
		same            bool
	}{
		{"aws_s3_bucket", "Bucket.s3.aws.m.upbound.io", true},
		{"aws:s3/bucketV2:BucketV2", "Bucket.s3.aws.upbound.io", true},
		{"aws_vpc", "VPC.ec2.aws.upbound.io", true},
		{"aws_db_instance", "Instance.rds.aws.upbound.io", true},
		{"google_sql_database_instance", "SQLInstance.sql.cnrm.cloud.google.com", true},
		{"google_pubsub_topic", "PubSubTopic.pubsub.cnrm.cloud.google.com", true},
		{"azurerm_kubernetes_cluster", "ManagedCluster.containerservice.azure.com", true},
		{"aws_instance", "Instance.rds.aws.upbound.io", false},
		{"aws_s3_bucket", "Bucket.storage.gcp.upbound.io", false},
		{"aws_iam_role", "Role.iam.aws.upbound.io", false},
		{"random_id", "ConfigMap", false},
	} {
		results := policy.Boundary{}.OfManaged([]policy.Managed{
			policy.ManagedByModule("A", "a module", test.inModule), policy.ManagedByController("B", "a controller", schema.ParseGroupKind(test.asCRD)),
		})
		if (len(results) > 0) != test.same {
			t.Errorf("%s and %s: got %v", test.inModule, test.asCRD, results)
		}
	}
}
