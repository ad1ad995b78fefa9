import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Link } from "react-router";

import styles from "./Button.module.css";
import { classes } from "./classes";

interface Look {
  /** One `primary` at most on a screen or in a dialog. */
  variant?: "primary" | "danger" | "quiet";
  isSmall?: boolean;
  /** With no text beside it, give an `aria-label`, which is also the tooltip. */
  icon?: LucideIcon;
}

function look({ variant, isSmall }: Look, hasText: boolean, className?: string): string {
  return classes(
    styles.button,
    variant && styles[variant],
    isSmall && styles.small,
    !hasText && styles.square,
    className,
  );
}

type ButtonProps = Look & ComponentProps<"button"> & { isBusy?: boolean };

/** A busy button ignores clicks, and unlike a disabled one it keeps the focus. */
export function Button({ variant, isSmall, icon: Icon, isBusy, className, children, onClick, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      title={rest["aria-label"]}
      aria-disabled={isBusy || undefined}
      className={look({ variant, isSmall }, children !== undefined, className)}
      onClick={isBusy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {isBusy ? <LoaderCircle aria-hidden className="spinning" /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function LinkButton({
  variant,
  isSmall,
  icon: Icon,
  className,
  children,
  ...rest
}: Look & ComponentProps<typeof Link>) {
  return (
    <Link
      title={rest["aria-label"]}
      className={look({ variant, isSmall }, children !== undefined, className)}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </Link>
  );
}
