import type { User } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { api, read, useMe } from '../api';
import { ProviderButton } from '../entrance/provider';
import {
  Button,
  choicesOf,
  Column,
  Facts,
  Field,
  Form,
  FormError,
  Input,
  language,
  LANGUAGES,
  PickerSelect,
  Section,
  Select,
  setLanguage,
  setTheme,
  themeNames,
  toast,
  useEdits,
  useSubmit,
  useTheme,
  words,
} from '../kit';
import { settingsNames } from '../navigation/pages';
import { t } from './text';

function PasswordForm({ user: { email, has_password } }: { user: User }) {
  const { values, bind, reset } = useEdits({ current_password: '', password: '' });
  const save = useSubmit(
    () => api.setPassword(values),
    () => {
      reset();
      toast(words.saved);
    },
  );
  return (
    <Form action={save} onSubmit={save.mutate} className="max-w-sm">
      <input hidden readOnly autoComplete="username" value={email} />
      {has_password && (
        <Field label={t.currentPassword} name="current_password">
          <Input type="password" required autoComplete="current-password" {...bind('current_password')} />
        </Field>
      )}
      <Field label={t.newPassword} name="password" hint={t.passwordRule}>
        <Input type="password" required autoComplete="new-password" {...bind('password')} />
      </Field>
      <FormError />
      <Button type="submit" className="self-start" busy={save.isPending}>
        {t.setPassword}
      </Button>
    </Form>
  );
}

export function AccountPage() {
  const user = useMe();
  const { data: methods } = useQuery(read('getSignInMethods', {}));
  return (
    <Column>
      <Section title={settingsNames.account}>
        <Facts
          facts={[
            [words.name, user.name],
            [words.email, user.email],
          ]}
        />
      </Section>
      <Section title={t.appearance}>
        <div className="grid max-w-sm grid-cols-2 gap-4">
          <Field label={t.theme}>
            <Select value={useTheme()} onChange={setTheme} choices={choicesOf(themeNames)} />
          </Field>
          <Field label={t.language}>
            <PickerSelect label={t.language} value={language} onChange={setLanguage} choices={choicesOf(LANGUAGES)} />
          </Field>
        </div>
      </Section>
      {methods?.provider && !user.email_proved && (
        <Section title={methods.provider} hint={t.linkHint}>
          <div className="max-w-sm">
            <ProviderButton provider={methods.provider} />
          </div>
        </Section>
      )}
      {methods?.password && (
        <Section title={t.password} hint={user.has_password ? t.passwordHint : t.noPassword}>
          <PasswordForm user={user} />
        </Section>
      )}
    </Column>
  );
}
