import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { read } from '../api';

const SIZES = { sm: 'size-5 rounded text-xs', md: 'size-7 rounded-md text-base', lg: 'size-12 rounded-xl text-2xl' };

function Uploaded({ url }: { url: string }) {
  const { data } = useQuery({ ...read('getAvatar', { avatar_id: url.split('/').at(-1)! }), staleTime: 'static' });
  return (
    data && <img alt="" src={`data:${data.media_type};base64,${data.content}`} className="size-full object-cover" />
  );
}

/** An emoji, an uploaded image, or for a person their initial. It always stands beside the name, or has a title. */
export function Avatar({ name, url, size = 'md' }: { name: string; url?: string | null; size?: keyof typeof SIZES }) {
  return (
    <span
      aria-hidden
      className={clsx(
        'inline-grid shrink-0 place-items-center overflow-hidden bg-hover leading-none select-none',
        SIZES[size],
        !url && 'rounded-full!',
      )}
    >
      {!url && <span className="text-[0.75em] font-semibold text-muted uppercase">{Array.from(name)[0]}</span>}
      {url && (url.startsWith('emoji:') ? url.slice('emoji:'.length) : <Uploaded url={url} />)}
    </span>
  );
}

export function Named({ name, url }: { name: string; url?: string | null }) {
  return (
    <span className="inline-flex max-w-full min-w-0 items-center gap-1.5 align-bottom">
      <Avatar name={name} url={url} size="sm" />
      <span className="truncate">{name}</span>
    </span>
  );
}
