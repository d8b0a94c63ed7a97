import type { JsonObject, RunMessage } from '@retinue/contracts';
import { Diff, Patch } from '../content/diff';
import { t } from './text';
import { AFTER_KEYS, BEFORE_KEYS, firstText, SUBJECT_KEYS } from './tool-inputs';

const PATCH = /^(@@ -\d|\*\*\* Begin Patch|diff --git )/m;

function Plain({ text }: { text: string }) {
  if (PATCH.test(text)) return <Patch text={text} />;
  return <pre className="px-3 py-2 font-mono text-xs/5 whitespace-pre-wrap wrap-anywhere">{text}</pre>;
}

function CallInput({ input }: { input: JsonObject }) {
  const [before, after] = [firstText(input, BEFORE_KEYS), firstText(input, AFTER_KEYS)];
  if (after !== undefined) return <Diff before={before ?? ''} after={after} />;
  const parts = input.edits ?? input.changes;
  if (Array.isArray(parts))
    return parts.map((part, index) => <CallInput key={index} input={Object(part) as JsonObject} />);
  if (typeof input.content === 'string' && firstText(input, SUBJECT_KEYS))
    return <Diff before="" after={input.content} />;
  const values = Object.values(input);
  const patch = values.find((value) => typeof value === 'string' && PATCH.test(value));
  const only = patch ?? (values.length === 1 ? values[0] : undefined);
  return values.length > 0 && <Plain text={typeof only === 'string' ? only : JSON.stringify(input, null, 2)} />;
}

export function CallDetails({ call, result }: { call: RunMessage; result?: RunMessage }) {
  return (
    <div tabIndex={0} className="mt-1 mb-2 ml-6 max-h-96 divide-y overflow-y-auto rounded-md border bg-subtle">
      {call.input && <CallInput input={call.input} />}
      {result && (
        <div className="text-muted">
          <Plain text={result.output || t.noOutput} />
        </div>
      )}
      {(call.truncated || result?.truncated) && <p className="px-3 py-1 text-xs text-warning">{t.truncated}</p>}
    </div>
  );
}
