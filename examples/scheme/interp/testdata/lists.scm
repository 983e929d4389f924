#| List work: symbolic differentiation, eight queens,
   and a destructive sieve. |#

(define (derive e)
  (cond ((not (pair? e)) (if (eq? e 'x) 1 0))
        (else (case (car e)
                ((+ -) `(,(car e) ,@(map derive (cdr e))))
                ((*) (let ((u (cadr e)) (v (caddr e)))
                       `(+ (* ,(derive u) ,v) (* ,u ,(derive v)))))
                (else (error "cannot derive" e))))))

(define (value e x)
  (cond ((number? e) e)
        ((symbol? e) x)
        (else (apply (cdr (assq (car e) `((+ . ,+) (- . ,-) (* . ,*))))
                     (map (lambda (part) (value part x)) (cdr e))))))

(define (queens n)
  (define (safe? row distance placed)
    (or (null? placed)
        (and (not (memv (- (car placed) row) (list 0 distance (- distance))))
             (safe? row (+ distance 1) (cdr placed)))))
  (let place ((column 0) (placed '()))
    (if (= column n)
        1
        (do ((row 0 (+ row 1))
             (count 0 (if (safe? row 1 placed) (+ count (place (+ column 1) (cons row placed))) count)))
            ((= row n) count)))))

(define (primes limit)
  (let ((all (iota (- limit 1) 2)))
    (do ((p all (cdr p))) ((null? p) all)
      (let strike ((before p))
        (when (pair? (cdr before))
          (if (zero? (remainder (cadr before) (car p)))
              (begin (set-cdr! before (cddr before)) (strike before))
              (strike (cdr before))))))))

(define cubic '(+ (* x (* x x)) (- (* 3 x) 7)))
(define slope #f)
(do ((i 0 (+ i 1))) ((= i 2000)) (set! slope (derive cubic)))
(display (list (value slope 5) (queens 8) (length (primes 2000)) "done"))
(newline)
;; Output: (78 92 303 done)
