import { useId } from 'react';
import { membersQuery, useData } from '../api';
import { Card, choicesOf, Field, Named, Notice, OptionRow, Titled, toggled } from '../kit';
import { scopeNames, type AccessFields } from './names';
import { t } from './text';

interface AccessProps {
  values: AccessFields;
  set: (patch: Partial<AccessFields>) => void;
  ownerId: string;
  holdsSecrets: boolean;
}

export function AccessChoice({ values: { permission_scope, member_ids }, set, ownerId, holdsSecrets }: AccessProps) {
  const group = useId();
  const others = useData(membersQuery).filter(({ user_id }) => user_id !== ownerId);
  const hint = others.length === 0 ? t.nobodyElse : member_ids.length === 0 && t.nobodyChosen;
  return (
    <>
      <div role="radiogroup" aria-label={t.whoRuns}>
        <Card>
          {choicesOf(scopeNames).map(({ value, label }) => (
            <OptionRow
              key={value}
              type="radio"
              name={group}
              checked={value === permission_scope}
              onChange={() => set({ permission_scope: value })}
            >
              <Titled title={label} detail={t[value]} />
            </OptionRow>
          ))}
        </Card>
      </div>
      {permission_scope === 'members' && (
        <Field group label={t.people} name="invocation_targets" hint={hint || undefined}>
          <Card className="max-h-64 overflow-y-auto empty:hidden">
            {others.map(({ user_id, name, email }) => (
              <OptionRow
                key={user_id}
                type="checkbox"
                checked={member_ids.includes(user_id)}
                onChange={() => set({ member_ids: toggled(member_ids, user_id) })}
              >
                <Named name={name} />
                <span className="truncate text-muted">{email}</span>
              </OptionRow>
            ))}
          </Card>
        </Field>
      )}
      {holdsSecrets && permission_scope !== 'private' && <DisclosureNotice />}
    </>
  );
}

export function DisclosureNotice() {
  return <Notice tone="warning">{t.disclosure}</Notice>;
}
