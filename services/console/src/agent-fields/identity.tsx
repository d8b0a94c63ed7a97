import type { ConversationStarter, DraftFields } from '@retinue/contracts';
import { PlusIcon, SmilePlusIcon, XIcon } from 'lucide-react';
import {
  Avatar,
  Button,
  Field,
  FileButton,
  IconButton,
  Input,
  Popover,
  Textarea,
  words,
  type Bound,
  type Edits,
} from '../kit';
import { settingNames } from './names';
import { t } from './text';

const EMOJI = Array.from('🤖🦊🦉🐙🦫🐝🐢🐳🦜🦔🐼🌵🧭🔭🚀🎯🧩🎨💡🔍🧪📝🔧🔒');
const MAX_STARTERS = 3;

type AvatarProps = Bound<string> & { onUpload?: (file: File) => void };

function AvatarChoices({ onChange, onUpload, close }: AvatarProps & { close: () => void }) {
  const choose = (emoji: string) => {
    onChange(`emoji:${emoji}`);
    close();
  };
  const chooseTyped = (typed: string) => {
    const emoji = [...new Intl.Segmenter().segment(typed)].find(({ segment }) =>
      /\p{Extended_Pictographic}|\p{RI}/u.test(segment),
    );
    if (emoji) choose(emoji.segment);
  };
  return (
    <>
      <div className="grid grid-cols-8">
        {EMOJI.map((emoji) => (
          <button
            key={emoji}
            type="button"
            onClick={() => choose(emoji)}
            className="size-8 rounded-md text-lg hover:bg-hover"
          >
            {emoji}
          </button>
        ))}
      </div>
      <input
        aria-label={t.otherEmoji}
        placeholder={t.otherEmoji}
        className="control h-8"
        onChange={({ target }) => chooseTyped(target.value)}
      />
      {onUpload && (
        <FileButton
          accept="image/png,image/jpeg,image/gif,image/webp"
          onFile={(file) => {
            close();
            onUpload(file);
          }}
        >
          {t.upload}
        </FileButton>
      )}
    </>
  );
}

function AvatarPicker(props: AvatarProps) {
  const { value } = props;
  return (
    <Popover
      label={t.changeAvatar}
      className="flex flex-col gap-2 p-2"
      draw={(close) => <AvatarChoices {...props} close={close} />}
    >
      <button
        type="button"
        aria-label={t.changeAvatar}
        title={t.changeAvatar}
        className="mt-2.5 flex h-fit rounded-xl ring-outline enabled:hover:ring"
      >
        {value ? (
          <Avatar name="" url={value} size="lg" />
        ) : (
          <span className="grid size-12 place-items-center rounded-xl border border-dashed border-outline text-muted">
            <SmilePlusIcon />
          </span>
        )}
      </button>
    </Popover>
  );
}

function StartersField({ value: starters, onChange }: Bound<ConversationStarter[]>) {
  return (
    <Field
      group
      label={settingNames.conversation_starters}
      name="conversation_starters"
      hint={t.startersHint}
      aside={words.optional}
    >
      {starters.map((starter, index) => (
        <div key={index} className="grid grid-cols-[minmax(0,1fr)_auto] gap-1.5 rounded-lg border bg-subtle p-2">
          <Input
            required
            aria-label={t.starterLabel(index + 1)}
            placeholder={t.labelExample}
            value={starter.label}
            onChange={(label) => onChange(starters.with(index, { ...starter, label }))}
          />
          <IconButton
            icon={XIcon}
            label={words.removeNamed(t.starter(index + 1))}
            onClick={() => onChange(starters.toSpliced(index, 1))}
          />
          <Textarea
            required
            rows={2}
            aria-label={t.starterPrompt(index + 1)}
            placeholder={t.promptExample}
            value={starter.prompt}
            onChange={(prompt) => onChange(starters.with(index, { ...starter, prompt }))}
          />
        </div>
      ))}
      {starters.length < MAX_STARTERS && (
        <Button
          icon={PlusIcon}
          className="self-start"
          onClick={() => onChange([...starters, { label: '', prompt: '' }])}
        >
          {t.addStarter}
        </Button>
      )}
    </Field>
  );
}

export type Identity = Pick<DraftFields, 'avatar_url' | 'name' | 'description' | 'conversation_starters'>;

export function IdentityFields({
  bind,
  starters = bind('conversation_starters'),
  onUpload,
}: Pick<Edits<Identity>, 'bind'> & { starters?: Bound<ConversationStarter[]>; onUpload?: (file: File) => void }) {
  return (
    <>
      <div className="grid grid-cols-[auto_1fr] gap-3">
        <AvatarPicker {...bind('avatar_url')} onUpload={onUpload} />
        <Field label={words.name} name="name">
          <Input required {...bind('name')} />
        </Field>
      </div>
      <Field label={words.description} name="description" hint={t.descriptionHint} aside={words.optional}>
        <Input {...bind('description')} />
      </Field>
      <div data-starters>
        <StartersField value={starters.value} onChange={starters.onChange} />
      </div>
    </>
  );
}

export function InstructionsField({ rows, ...bound }: Bound<string> & { rows: number }) {
  return (
    <Field label={words.instructions} name="instructions" hint={t.instructionsHint}>
      <Textarea rows={rows} {...bound} />
    </Field>
  );
}
