;;; The derived forms. Names that start with % are the library's own.

(define-syntax let
  (syntax-rules ()
    ((_ ((name value) ...) . body) ((lambda (name ...) . body) value ...))
    ((_ loop ((name value) ...) . body)
     (((lambda () (define (loop name ...) . body) loop)) value ...))))

(define-syntax let*
  (syntax-rules ()
    ((_ () . body) (let () . body))
    ((_ (only) . body) (let (only) . body))
    ((_ (first . rest) . body) (let (first) (let* rest . body)))))

(define-syntax letrec
  (syntax-rules ()
    ((_ ((name value) ...) . body) (let () (define name value) ... (let () . body)))))

(define-syntax letrec* (syntax-rules () ((_ . rest) (letrec . rest))))

(define-syntax let-syntax
  (syntax-rules ()
    ((_ ((name rules) ...) . body) (let () (define-syntax name rules) ... . body))))

(define-syntax letrec-syntax (syntax-rules () ((_ . rest) (let-syntax . rest))))

(define-syntax and
  (syntax-rules ()
    ((_) #t)
    ((_ last) last)
    ((_ first . rest) (if first (and . rest) #f))))

(define-syntax when (syntax-rules () ((_ test . body) (if test (begin . body)))))
(define-syntax unless (syntax-rules () ((_ test . body) (if test (begin) (begin . body)))))

(define-syntax cond
  (syntax-rules (else =>)
    ((_) (begin))
    ((_ (else . body) . ignored) (begin . body))
    ((_ (test) . rest) (or test (cond . rest)))
    ((_ (test => receiver) . rest) (let ((value test)) (if value (receiver value) (cond . rest))))
    ((_ (test . body) . rest) (if test (begin . body) (cond . rest)))))

(define-syntax case
  (syntax-rules ()
    ((_ key . clauses) (let ((value key)) (%case value . clauses)))))

(define-syntax %case
  (syntax-rules (else =>)
    ((_ value) (begin))
    ((_ value (data => receiver) . rest) (%case value (data (receiver value)) . rest))
    ((_ value (else . body)) (begin . body))
    ((_ value ((datum ...) . body) . rest) (if (memv value '(datum ...)) (begin . body) (%case value . rest)))
    ((_ value (datum . body) . rest) (%case value ((datum) . body) . rest))))

(define-syntax do
  (syntax-rules ()
    ((_ ((name start . step) ...) (test . result) command ...)
     (let loop ((name start) ...)
       (if test
           (begin . result)
           (begin command ... (loop (%step name . step) ...)))))))

(define-syntax %step (syntax-rules () ((_ name) name) ((_ name step) step)))

;; Each item after the template stands for an enclosing quasiquote.
(define-syntax quasiquote
  (syntax-rules (quasiquote unquote unquote-splicing)
    ((_ (unquote x)) x)
    ((_ ((unquote-splicing x))) x)
    ((_ ((unquote-splicing x) . rest)) (append x (quasiquote rest)))
    ((_ (quasiquote x) . outer) (cons 'quasiquote (quasiquote (x) #t . outer)))
    ((_ (unquote x) _ . outer) (cons 'unquote (quasiquote (x) . outer)))
    ((_ (unquote-splicing x) _ . outer) (cons 'unquote-splicing (quasiquote (x) . outer)))
    ((_ (first . rest) . outer) (cons (quasiquote first . outer) (quasiquote rest . outer)))
    ((_ #(item ...) . outer) (list->vector (quasiquote (item ...) . outer)))
    ((_ x . outer) 'x)))

(define-syntax receive
  (syntax-rules ()
    ((_ formals producer . body) (call-with-values (lambda () producer) (lambda formals . body)))))

(define-syntax let*-values
  (syntax-rules ()
    ((_ () . body) (let () . body))
    ((_ ((formals producer) . rest) . body) (receive formals producer (let*-values rest . body)))))

(define-syntax let-values
  (syntax-rules ()
    ((_ bindings . body) (%let-values bindings () . body))))

(define-syntax %let-values
  (syntax-rules ()
    ((_ () bindings . body) (let*-values bindings . body))
    ((_ ((formals producer) . rest) (done ...) . body)
     (let ((result producer)) (%let-values rest (done ... (formals result)) . body)))))

(define-syntax define-values
  (syntax-rules ()
    ((_ (name ...) producer)
     (begin (define left (receive all producer all))
            (define name (let ((first (car left))) (set! left (cdr left)) first)) ...))))

(define-syntax case-lambda
  (syntax-rules ()
    ((_ (formals . body) ...)
     (lambda arguments
       (cond ((%accepts? 'formals arguments) (apply (lambda formals . body) arguments)) ...
             (else (error "no clause of case-lambda accepts" arguments)))))))

(define-syntax define-record-type
  (syntax-rules ()
    ((_ type (make argument ...) is? field ...)
     (begin (define descriptor (list 'type (%field-name field) ...))
            (define (make argument ...)
              (let ((record (%make-record descriptor)))
                (%record-set! record descriptor 'argument argument) ...
                record))
            (define (is? x) (%record? x descriptor))
            (%define-field descriptor field) ...))))

(define-syntax %field-name (syntax-rules () ((_ (name . _)) 'name) ((_ name) 'name)))

(define-syntax %define-field
  (syntax-rules ()
    ((_ descriptor (name get)) (define (get record) (%record-ref record descriptor 'name)))
    ((_ descriptor (name get set))
     (begin (%define-field descriptor (name get))
            (define (set record value) (%record-set! record descriptor 'name value))))
    ((_ descriptor name) (begin))))

(define-syntax fluid-let
  (syntax-rules ()
    ((_ () . body) (let () . body))
    ((_ ((name value) . rest) . body)
     (let* ((other value)
            (swap! (lambda () (let ((old name)) (set! name other) (set! other old)))))
       (fluid-let rest (dynamic-wind swap! (lambda () . body) swap!))))))

(define-syntax delay (syntax-rules () ((_ x) (%make-promise #f (lambda () x)))))
(define-syntax cons-stream (syntax-rules () ((_ first rest) (cons first (delay rest)))))
(define-syntax assert (syntax-rules () ((_ test . _) (unless test (error "assertion failed:" 'test)))))

;; These are for other implementations, and change nothing here.
(define-syntax time (syntax-rules () ((_ x) x)))
(define-syntax import (syntax-rules () ((_ . _) (begin))))
(define-syntax declare (syntax-rules () ((_ . _) (begin))))

