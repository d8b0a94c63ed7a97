import type { CatalogueService, Connecting, ConnectionMethod, Integration } from '@retinue/contracts';
import { OAUTH_RETURN_PATH } from '@retinue/contracts/addresses';
import { api } from '../api';
import { Field, FormDialog, Input, Notice, openDialog, Segmented, toast, useEdits, useSubmit, words } from '../kit';
import { serviceNotes, t } from './text';

interface Target {
  agent_id: string;
  /** With none, and nothing to reconnect, the person gives a URL. */
  service?: CatalogueService;
  reconnects?: Integration;
}

const BLANK = { url: '', name: '', token: '', header: '', client_id: '', client_secret: '', scope: '' };

const filled = <Fields extends Record<string, string>>(fields: Fields): Partial<Fields> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value.trim())) as Partial<Fields>;

function proceed({ authorization_url, warning }: Connecting): void {
  if (authorization_url) location.assign(authorization_url);
  if (warning) toast(warning, 'danger');
}

function ConnectDialog({ agent_id, service, reconnects, onClose }: Target & { onClose: () => void }) {
  const methods: ConnectionMethod[] = service?.methods ?? ['oauth', 'token'];
  const { values, bind } = useEdits({ ...BLANK, method: reconnects?.method ?? methods[0]! });
  const { url, name, method, token, header, client_id, client_secret, scope } = values;
  const credentials =
    method === 'token' ? { token, ...filled({ header }) } : filled({ client_id, client_secret, scope });
  const submit = useSubmit(
    async () =>
      proceed(
        await (reconnects
          ? api.reconnectIntegration({ agent_id, integration_id: reconnects.id, ...credentials })
          : api.connectIntegration({ agent_id, service: service?.id, ...filled({ url, name }), ...credentials })),
      ),
    onClose,
  );
  return (
    <FormDialog
      title={reconnects ? t.reconnectNamed(reconnects.name) : service ? t.connectNamed(service.label) : t.available}
      description={t.actsAsYou}
      onClose={onClose}
      action={submit}
      onSubmit={submit.mutate}
      submitLabel={method === 'token' ? t.connect : t.toSignIn}
    >
      {service?.note && <Notice>{serviceNotes[service.id] ?? service.note}</Notice>}
      {!service && !reconnects && (
        <Field label="URL" name="url">
          <Input mono required placeholder="https://mcp.example.com/mcp" {...bind('url')} />
        </Field>
      )}
      {!reconnects && (
        <Field label={words.name} name="name" hint={t.nameHint}>
          <Input mono placeholder={service?.id} {...bind('name')} />
        </Field>
      )}
      {methods.length > 1 && (
        <Segmented
          label={t.method}
          {...bind('method')}
          choices={methods.map((value) => ({ value, label: t[value] }))}
        />
      )}
      {method === 'token' ? (
        <>
          <Field label={t.token} name="token" hint={t.tokenHint}>
            <Input mono required type="password" {...bind('token')} />
          </Field>
          {!service && (
            <Field label={t.header} name="header" hint={t.headerHint}>
              <Input mono placeholder="X-API-Key" {...bind('header')} />
            </Field>
          )}
        </>
      ) : (
        <details>
          <summary className="cursor-pointer text-muted">{t.ownApp}</summary>
          <div className="mt-3 flex flex-col gap-4">
            <Field label={t.clientId} hint={t.clientHint(location.origin + OAUTH_RETURN_PATH)}>
              <Input mono {...bind('client_id')} />
            </Field>
            <Field label={t.clientSecret}>
              <Input mono type="password" {...bind('client_secret')} />
            </Field>
            <Field label={t.scope} hint={t.scopeHint}>
              <Input mono {...bind('scope')} />
            </Field>
          </div>
        </details>
      )}
    </FormDialog>
  );
}

export const openConnectDialog = (target: Target): void =>
  openDialog((close) => <ConnectDialog {...target} onClose={close} />);
