import { readNumber, type NumberKind } from '@retinue/contracts/numbers';
import { useId, useState, type ComponentProps } from 'react';
import { catalogue } from './catalogue';
import { Input } from './inputs';

const expected = catalogue({
  whole: ['Enter a whole number.', '请输入整数。'],
  tokens: ['Enter a count such as 500000, 500k or 1.5m.', '请输入数量，例如 500000、500k 或 1.5m。'],
  dollars: ['Enter US dollars with no comma, such as 2.50.', '请输入不含逗号的美元金额，例如 2.50。'],
});

/**
 * Holds its text as typed, and keeps its form from being sent until `readNumber` can read it. The browser's own number
 * field would drop the characters that it does not take, and so make 200 of `200m`.
 */
export function NumberInput({ kind, ...props }: ComponentProps<typeof Input> & { kind: NumberKind }) {
  const problemId = useId();
  const [isTyping, setIsTyping] = useState(false);
  const isBlank = props.value.trim() === '';
  const isReadable = readNumber(kind, props.value) !== undefined || (isBlank && !props.required);
  const showsProblem = !isReadable && !isBlank && !isTyping;
  return (
    <>
      <Input
        {...props}
        {...(showsProblem && { 'aria-invalid': true, 'aria-describedby': problemId })}
        ref={(input) => input?.setCustomValidity(isReadable ? '' : expected[kind])}
        inputMode={kind === 'whole' ? 'numeric' : 'text'}
        onInput={() => setIsTyping(true)}
        onBlur={() => setIsTyping(false)}
        onInvalid={() => setIsTyping(false)}
      />
      {showsProblem && (
        <p id={problemId} role="alert" className="text-xs text-danger">
          {expected[kind]}
        </p>
      )}
    </>
  );
}
