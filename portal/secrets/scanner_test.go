package secrets

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
)

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func random(alphabet string, length int) string {
	source := rand.New(rand.NewPCG(1, uint64(length)))
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

// plant fills in made-up secrets, so that this file holds nothing that looks like a live one.
func plant(text string) string {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	github := "gh" + "p_" + random(alphanumeric, 36)
	return strings.NewReplacer(
		"GITHUB64", encode(github),
		"GITHUB", github,
		"AWSKEY", "AK"+"IA"+random("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16),
		"SLACK", "https://hooks."+"slack.com/services/"+random(alphanumeric, 44),
		"JWTOKEN", "ey"+random(alphanumeric, 30)+".ey"+random(alphanumeric, 3000)+"."+random(alphanumeric, 43),
		"PEM", "-----BEGIN RSA "+"PRIVATE KEY-----\\n"+random(alphanumeric, 64),
		"BASIC", encode("me:"+"hunter"),
		"RANDOM", random(alphanumeric, 32),
		"HEX40", random("0123456789abcdef", 40),
		"HEX64", random("0123456789abcdef", 64),
		"WEAK", "hunter"+"2",
	).Replace(text)
}

func object(tb testing.TB, text string) manifest.Object {
	tb.Helper()
	documents, err := manifest.Parse([]byte(plant(text)))
	if err != nil {
		tb.Fatal(err)
	}
	return documents[0].Object()
}

func newScanner(tb testing.TB) *Scanner {
	tb.Helper()
	s, err := NewScanner()
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func summary(findings []Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, strings.TrimSpace(f.Path.String()+" "+f.Rule))
	}
	return strings.Join(parts, ", ")
}

func TestCaught(t *testing.T) {
	s := newScanner(t)
	for text, want := range map[string]string{
		`a: GITHUB`:                     "a github-pat",
		`a: "GITHUB # gitleaks:allow"`:  "a github-pat",
		`a: GITHUB64`:                   "a github-pat",
		`token: GITHUB`:                 "token github-pat",
		`a: "token: GITHUB"`:            "a github-pat",
		`a: [x, "use AWSKEY here"]`:     "a[1] aws-access-token",
		`a: SLACK`:                      "a slack-webhook-url",
		`a: JWTOKEN`:                    "a jwt",
		`a: "PEM"`:                      "a private-key",
		`a: 'PEM'`:                      "a private-key",
		`DATADOG_ID: HEX40`:             "DATADOG_ID datadog-access-token",
		`secretRef: {name: GITHUB}`:     "secretRef.name github-pat",
		`secretRef: {key: RANDOM}`:      "secretRef.key credential",
		`m: {GITHUB: x}`:                "m github-pat",
		`m: {GITHUB: {password: WEAK}}`: "m password, m github-pat",

		`a: postgres://u:WEAK@db/x`:          "a url-password",
		`a: redis://:WEAK@cache:6379`:        "a url-password",
		`a: amqp://u:a/b+WEAK@${host}`:       "a url-password",
		`a: postgres://u:WEAK@shard`:         "a url-password",
		`a: u:WEAK@tcp(db:3306)/x`:           "a url-password",
		`a: jdbc:mysql://db?password=WEAK&b`: "a password",
		`a: Server=db;Pwd=WEAK;User=u`:       "a password",
		`a: Bearer RANDOM`:                   "a authorization",
		`a: Basic BASIC`:                     "a authorization",

		`password: WEAK`:                                        "password password",
		`password: 123456`:                                      "password password",
		`password: correct horse battery`:                       "password password",
		`password: my-secret-password`:                          "password password",
		`password: $WEAK!`:                                      "password password",
		`password: "${prefix}RANDOM"`:                           "password password",
		`adminPassword: {value: WEAK}`:                          "adminPassword.value password",
		`apiKeys: [WEAKWEAK]`:                                   "apiKeys[0] credential",
		`clientSecret: not-for-your-eyes`:                       "clientSecret credential",
		`secret: RANDOM`:                                        "secret credential",
		`e: [{name: PGPASSWORD, value: WEAK}]`:                  "e[0].value password",
		`e: [{name: DB_PASS, value: WEAK}]`:                     "e[0].value password",
		`e: [{name: SECRET_KEY, value: WEAKWEAK}]`:              "e[0].value credential",
		`e: [{key: STRIPE_KEY, value: HEX40}]`:                  "e[0].value credential",
		`e: [{name: AWS_SECRET_ACCESS_KEY, value: /ab/RANDOM}]`: "e[0].value credential",
		`{apiVersion: v1, kind: Secret, stringData: {a: b}}`:    "stringData.a secret-data",

		`args: [--password=WEAK]`:                   "args[0] password",
		`args: [--db-password, WEAK, x]`:            "args[1] password",
		`a: run --api-token RANDOM --fast`:          "a credential",
		`a: "A=1\nexport DB_PASSWORD='WEAK'\nB=2"`:  "a password",
		`a: "[db]\npassword = WEAK\n"`:              "a password",
		`a: "db:\n  password: secret # c\n"`:        "a password",
		`a: '{"user":"u","password":"WEAK"}'`:       "a password",
		`a: "- name: API_TOKEN\n  value: RANDOM\n"`: "a credential",
	} {
		findings := s.Scan(nil, object(t, text))
		if got := summary(findings); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
		for _, secret := range []string{"GITHUB", "WEAK", "RANDOM"} {
			if strings.Contains(fmt.Sprint(findings), plant(secret)) {
				t.Errorf("%s: the finding holds the secret", text)
			}
		}
	}
}

func TestLetPass(t *testing.T) {
	s := newScanner(t)
	for _, text := range []string{
		`tag: v1.2.3-main-a23e28f9c4d7b`,
		`image: ghcr.io/acme/auth-token@sha256:HEX64`,
		`image: docker.io/sourcegraph/server:HEX40`,
		`image: oci://registry:5000/app:v1@sha256:HEX64`,
		`image: oci://app:v1@sha256:HEX64`,
		`revision: HEX40`,
		`host: xplane-harbor-valkey-primary.tooling.svc.cluster.local`,
		`url: http://host:8080/@someone`,
		`url: ssh://git@host:22/repo`,
		`url: postgres://u:${db_password}@db/x`,
		`url: postgres://$(USER):$(PASSWORD)@db/x`,
		`args: [--max-num-batched-tokens=8192, --password-file=/etc/pw, --password, $(PW), --token, --fast]`,
		`args: [--no-password, mydb, --auth, oidc, --password-stdin, registry, --eos-token=</s>]`,
		`password: ${db_password}`,
		`password: "$${DB_PASSWORD}"`,
		`password: "{{ .password | quote }}"`,
		`password: ""`,
		`password: <your password>`,
		`password: ENC[AES256_GCM,data:RANDOM,type:str]`,
		`password: /run/secrets/db`,
		`password: vault:kv/data/db#password`,
		`password: {secretKeyRef: {name: db-password, key: password}}`,
		`requirePassword: "true"`,
		`passwordSecretName: db-credentials-7f9c8b6d5f`,
		`existingSecret: db-credentials-7f9c8b6d5f`,
		`existingSecretAdminPassword: admin-password`,
		`secretKeys: {adminPassword: postgres-password}`,
		`secretKey: admin-password`,
		`remoteRef: {key: apps/shop/prod/s3-v2, property: password}`,
		`key: arn:aws:secretsmanager:eu-west-3:123456789012:secret:db-Ab1Cd2`,
		`kmsKey: 1234abcd-12ab-34cd-56ef-1a3b5c7d90ab`,
		`topologyKey: topology.kubernetes.io/zone`,
		`publicKey: RANDOM`,
		`apiToken: cloudflare-api-token`,
		`datadogSecret: the-datadog-keys-of-the-shop-in-prod-two`,
		`tokenUrl: https://example.org/oauth2/token`,
		`e: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]`,
		`e: [{name: MAX_TOKENS, value: "4096"}, {name: PWD, value: /srv}]`,
		`a: "PASSWORD=$DB_PASSWORD\nTOKEN=$(cat /run/token)\npassword = os.environ['PW']\nPASS=\nB=other"`,
		`a: "Rotate the password: see the ticket. Uses basic authentication and a bearer credential."`,
		`a: "-----BEGIN CERTIFICATE-----\nRANDOMRANDOM\n-----END CERTIFICATE-----"`,
	} {
		if got := summary(s.Scan(nil, object(t, text))); got != "" {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestOnlyWhatIsAdded(t *testing.T) {
	s := newScanner(t)
	for _, c := range []struct{ name, old, updated, want string }{
		{"kept", `{password: WEAK, a: 1}`, `{password: WEAK, a: 2}`, ""},
		{"changed", `password: WEAK`, `password: WEAK3`, "password password"},
		{"moved in a list", `l: [GITHUB]`, `l: [x, GITHUB]`, ""},
		{"copied in a list", `l: [x, GITHUB]`, `l: [GITHUB, GITHUB]`, "l[0] github-pat"},
		{"moved to another field", `a: GITHUB`, `b: GITHUB`, "b github-pat"},
		{"another line changed", `a: "A=1\nPASSWORD=WEAK"`, `a: "A=2\nB=3\nPASSWORD=WEAK"`, ""},
		{"a line added", `a: "PASSWORD=WEAK"`, `a: "PASSWORD=WEAK\nDB_PASSWORD=WEAK3"`, "a password"},
		{"another private key", `a: "PEM"`, `a: "PEMRANDOM"`, "a private-key"},
	} {
		if got := summary(s.Scan(object(t, c.old), object(t, c.updated))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestScanText(t *testing.T) {
	s := newScanner(t)
	filler := strings.Repeat("They ask for the keys. ", 1<<20/46)
	want := []Finding{{Rule: "github-pat", What: "a GitHub token"}, {Rule: "aws-access-token", What: "an AWS token"}}
	if diff := cmp.Diff(want, s.ScanText(filler+plant("Use GITHUB. ")+filler+plant("Or AWSKEY"))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func (s *Scanner) allKeywords() (all []keyword) {
	for _, bucket := range s.keywords {
		all = append(all, bucket...)
	}
	return all
}

func packedWithKeywords(s *Scanner) string {
	var words []string
	for _, word := range s.allKeywords() {
		words = append(words, word.text)
	}
	text := strings.Join(words, " ")
	return strings.Repeat(text, 1<<20/len(text))
}

func TestPastTheBudgetNothingPasses(t *testing.T) {
	s := newScanner(t)
	scan := s.newScan()
	scan.budget = 1000
	scan.record(nil, scan.text("", packedWithKeywords(s)))
	if got := summary(scan.findings()); !strings.HasSuffix(got, "scan-limit") {
		t.Errorf("got %q", got)
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	s := newScanner(t)
	rules := map[*rule]bool{}
	for _, word := range s.allKeywords() {
		rules[word.rule] = true
		if word.rule.pattern().MatchString("") || s.harmless.allows("some text", "") {
			t.Errorf("%s matches too much", word.rule.ID)
		}
		for _, list := range word.rule.Allowlists {
			if list.allows("some text", "some text") {
				t.Errorf("%s allows too much", word.rule.ID)
			}
		}
	}
	if len(rules) < 200 {
		t.Errorf("only %d rules were read", len(rules))
	}
}

func TestNoFalseAlarmOnRealManifests(t *testing.T) {
	s, root, scanned := newScanner(t), shareddata.Path(t), 0
	var got []string
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if extension := filepath.Ext(path); err != nil || extension != ".yaml" && extension != ".yml" {
			return err
		}
		data, err := os.ReadFile(path)
		documents, _ := manifest.Parse(data)
		for _, document := range documents {
			scanned++
			if found := s.Scan(nil, document.Object()); len(found) > 0 {
				got = append(got, filepath.ToSlash(path[len(root)+1:])+": "+summary(found))
			}
		}
		return err
	})
	if err != nil || scanned < 500 {
		t.Fatalf("scanned %d documents: %v", scanned, err)
	}
	// The one manifest that holds what must stay out of Git: a Secret that is not encrypted.
	want := []string{"crds/tofu-controller/examples/vars-test.yaml: data.cluster_name secret-data"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func FuzzScanText(f *testing.F) {
	for _, seed := range []string{"password: x", `"a":"`, "--token ", "://u:p@", "name: a\nvalue:"} {
		f.Add(seed)
	}
	s := newScanner(f)
	f.Fuzz(func(t *testing.T, text string) {
		if found := summary(s.ScanText(text + plant(" GITHUB ") + text)); !strings.Contains(found, "github-pat") && !strings.Contains(found, "scan-limit") {
			t.Errorf("the text around a token hid it: %q", found)
		}
	})
}

func FuzzScan(f *testing.F) {
	for _, seed := range [][2]string{{"secretRef", "name"}, {"dbPassword", "${x}"}, {"--token", "a:b@c"}, {"value", ""}} {
		f.Add(seed[0], seed[1])
	}
	s, token := newScanner(f), plant("GITHUB")
	f.Fuzz(func(t *testing.T, name, text string) {
		fields := manifest.Object{name: []any{text, manifest.Object{"name": name, "value": text}, token}}
		if found := summary(s.Scan(nil, fields)); found == "" || strings.Contains(found, token) {
			t.Errorf("the token was missed or repeated: %q", found)
		}
		if found := summary(s.Scan(fields, fields)); found != "" && !strings.Contains(found, "scan-limit") {
			t.Errorf("nothing was added, but it found %q", found)
		}
	})
}

func BenchmarkNewScanner(b *testing.B) {
	for b.Loop() {
		newScanner(b)
	}
}

func BenchmarkScanCompleteApp(b *testing.B) {
	data, err := os.ReadFile(shareddata.Path(b, "ogenki", "examples", "app-complete.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	s, app := newScanner(b), object(b, string(data))
	for b.Loop() {
		s.Scan(nil, app)
	}
}

func BenchmarkScanText(b *testing.B) {
	s := newScanner(b)
	for name, text := range map[string]string{
		"prose":       strings.Repeat("They ask for the keys. ", 1<<20/23),
		"random":      random(alphanumeric, 1<<20),
		"keywords":    packedWithKeywords(s),
		"assignments": strings.Repeat("pw=${", 1<<20/5),
		"addresses":   strings.Repeat("://a:", 1<<20/5),
		"commands":    strings.Repeat("curl -H ", 1<<20/8),
	} {
		for _, size := range []int{len(text) / 4, len(text)} {
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				for b.Loop() {
					s.ScanText(text[:size])
				}
			})
		}
	}
}
