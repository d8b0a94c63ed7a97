# The RETINUE_OIDC_* settings, which you create.
- op: add
  path: /spec/template/spec/containers/0/envFrom/-
  value: { secretRef: { name: retinue-sign-in, optional: true } }
# For the link that "retinue admin sign-in-link" prints here.
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: { name: RETINUE_SERVER_URL, value: $(RETINUE_PUBLIC_URL) }
