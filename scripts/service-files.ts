/** Derives each service's place in the build and in the deployments from the list of services. */
import { readFileSync } from 'node:fs';
import { needs, SERVICES, type Need, type ServiceName } from '@retinue/contracts';

const NOTICE = 'Generated from libs/contracts/src/services.ts by "npm run generate".';
const WITH_GATEWAY = [...SERVICES, 'gateway'];

const lines = (...parts: (string | false)[]): string => `${parts.filter((part) => part !== false).join('\n')}\n`;

/** Fills each of a file's stretches that lie between the comments `# Generated: NAME` and `# End of NAME`. */
function filled(path: string, stretches: Record<string, string[]>): Record<string, string> {
  let text = readFileSync(path, 'utf8');
  for (const [name, content] of Object.entries(stretches)) {
    const stretch = new RegExp(`(?<=# Generated: ${name}\\n)[^]*?(?=^ *# End of ${name}$)`, 'm');
    if (!stretch.test(text)) throw new Error(`${path} has lost the comments around its generated ${name}.`);
    text = text.replace(stretch, () => lines(...content));
  }
  return { [path]: text };
}

function nestProjects(): string {
  const projects = [...WITH_GATEWAY, 'runtime-daemon', 'standalone', 'cli'].map((name) => [
    name,
    { type: 'application', root: `services/${name}`, sourceRoot: `services/${name}/src` },
  ]);
  const config = {
    $schema: 'https://json.schemastore.org/nest-cli',
    monorepo: true,
    projects: Object.fromEntries(projects) as object,
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}

const exportNameOf = (service: ServiceName): string =>
  service.replaceAll(/-(.)/g, (_, letter: string) => letter.toUpperCase());

const standaloneServices = (): string =>
  lines(
    `// ${NOTICE}`,
    ...SERVICES.map((service) => `import { ${exportNameOf(service)} } from '../../${service}/src/service.js';`),
    '',
    `export const ALL_SERVICES = [${SERVICES.map(exportNameOf).join(', ')}];`,
  );

const composeService = (service: ServiceName): string =>
  lines(
    `  ${service}:`,
    '    <<: *service',
    `    command: [dist/${service}.js]`,
    needs(service, 'secret-keys') && '    environment: *with-secret-keys',
    needs(service, 'sign-in-settings') &&
      '    env_file: [*own-settings, { path: deploy/sign-in.env, required: false }]',
    `    volumes: ['${service}-keys:/run/keys:ro,nocopy']`,
    `    networks: [bus, stores${needs(service, 'internet') ? ', outside' : ''}]`,
  );

/** Network policies and the patch that mounts the secret keys choose their pods by these labels. */
const POD_LABELS: [Need, string][] = [
  ['redis', 'retinue/redis'],
  ['internet', 'retinue/https'],
  ['secret-keys', 'retinue/secret-keys'],
];

const kustomization = (service: ServiceName): string =>
  lines(
    `# ${NOTICE}`,
    'apiVersion: kustomize.config.k8s.io/v1beta1',
    'kind: Kustomization',
    'resources: [../../template]',
    `nameSuffix: -${service}`,
    'labels:',
    `  - pairs: { app.kubernetes.io/name: ${service} }`,
    '    includeSelectors: true',
    '  - pairs:',
    "      retinue/postgres: 'true'",
    ...POD_LABELS.map(([need, label]) => needs(service, need) && `      ${label}: 'true'`),
    '    includeTemplates: true',
    'patches:',
    '  - target: { kind: Deployment }',
    '    patch: |',
    '      - op: add',
    '        path: /spec/template/spec/containers/0/envFrom/-',
    `        value: { secretRef: { name: retinue-${service} } }`,
    needs(service, 'sign-in-settings') && '  - { target: { kind: Deployment }, path: sign-in.yaml }',
  );

export const serviceFiles = (): Record<string, string> => ({
  'nest-cli.json': nestProjects(),
  'services/standalone/src/services.generated.ts': standaloneServices(),
  ...filled('docker-compose.yml', {
    mounts: WITH_GATEWAY.map((name) => `      - ${name}-keys:/keys/sets/${name}`),
    services: SERVICES.map(composeService),
    volumes: WITH_GATEWAY.map((name) => `  ${name}-keys:`),
  }),
  ...filled('deploy/Dockerfile', { sets: [`  && mkdir ${WITH_GATEWAY.join(' ')} nats postgres redis \\`] }),
  ...filled('deploy/monitoring/alerts.yml', {
    expression: [
      '        expr: |',
      ...SERVICES.map(
        (name, index) => `          ${index ? 'or ' : ''}absent(retinue_outbox_lag_seconds{service="${name}"})`,
      ),
    ],
  }),
  ...filled('k8s/base/kustomization.yaml', { services: WITH_GATEWAY.map((name) => `  - services/${name}`) }),
  ...Object.fromEntries(SERVICES.map((name) => [`k8s/base/services/${name}/kustomization.yaml`, kustomization(name)])),
});
