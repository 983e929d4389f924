;;; Takeuchi's function four ways: plain, on lists, in continuation-passing
;;; style and with call/cc.

(define (tak x y z)
  (if (not (< y x))
      z
      (tak (tak (- x 1) y z) (tak (- y 1) z x) (tak (- z 1) x y))))

(define (unary n) (if (= n 0) '() (cons n (unary (- n 1)))))
(define (shorter? a b) (and (pair? b) (or (null? a) (shorter? (cdr a) (cdr b)))))
(define (list-tak x y z)
  (if (shorter? y x)
      (list-tak (list-tak (cdr x) y z) (list-tak (cdr y) z x) (list-tak (cdr z) x y))
      z))

(define (passing-tak x y z k)
  (if (< y x)
      (passing-tak (- x 1) y z
        (lambda (a) (passing-tak (- y 1) z x
          (lambda (b) (passing-tak (- z 1) x y
            (lambda (c) (passing-tak a b c k)))))))
      (k z)))

(define (escaping-tak x y z)
  (call-with-current-continuation
    (lambda (return)
      (unless (< y x) (return z))
      (escaping-tak (escaping-tak (- x 1) y z) (escaping-tak (- y 1) z x) (escaping-tak (- z 1) x y)))))

(write (list (tak 18 12 6)
             (length (list-tak (unary 18) (unary 12) (unary 6)))
             (passing-tak 18 12 6 (lambda (x) x))
             (escaping-tak 18 12 6)))
(newline)
;; Output: (7 7 7 7)
