import { useMutation } from '@tanstack/react-query';
import { useRef } from 'react';
import { refreshAll } from '../api';

/** A change whose failure its form shows. It ends once the page shows its effect. */
export function useSubmit<Result, Value = void>(
  change: (value: Value) => Promise<Result>,
  onDone?: (result: Result, value: Value) => unknown,
) {
  const lastResult = useRef<Result>(undefined);
  return useMutation({
    mutationFn: async (value: Value) => {
      const result = await change(value);
      await refreshAll();
      return result;
    },
    onSuccess(result, value) {
      // Both halves of a double click get the very same reply.
      if (result instanceof Object && result === lastResult.current) return;
      lastResult.current = result;
      void onDone?.(result, value);
    },
  });
}
