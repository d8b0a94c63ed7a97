import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { isUsableNow, runtimeName, runtimesQuery, useData } from '../api';
import { Notice, type Choice } from '../kit';

export interface Chosen {
  file: File;
  /** Tells one choice of a file from the next, which may be the same file edited. */
  key: number;
}

export const choose = (file: File): Chosen => ({ file, key: performance.now() });

/** Asks what a change would do. The answer stays as it was shown, since that is what the person agrees to. */
export const usePreview = <Preview,>(
  chosen: Chosen | undefined,
  options: unknown[],
  ask: (file: File) => Promise<Preview>,
) =>
  useQuery({
    queryKey: ['previewFile', chosen?.key, ...options],
    queryFn: () => ask(chosen!.file),
    enabled: chosen !== undefined,
    staleTime: 'static',
    gcTime: 0,
  });

export const useRuntimeChoices = (): Choice[] =>
  useData(runtimesQuery)
    .filter(isUsableNow)
    .map((runtime) => ({ value: runtime.id, label: runtimeName(runtime) }));

export function Remarks({
  tone,
  title,
  children,
}: {
  tone?: 'danger' | 'warning';
  title?: string;
  children: ReactNode[];
}) {
  if (children.length === 0) return null;
  return (
    <Notice tone={tone}>
      {title && <p className="font-medium">{title}</p>}
      <ul className="flex flex-col gap-1">
        {children.map((remark, index) => (
          <li key={index}>{remark}</li>
        ))}
      </ul>
    </Notice>
  );
}
