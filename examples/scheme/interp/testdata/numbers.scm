;;; Floats and vectors: the volume of the unit sphere, and a matrix power.

(define (integrate f low high steps)
  (let ((width (/ (- high low) steps)))
    (do ((i 0 (+ i 1))
         (sum 0. (+ sum (f (+ low (* width (+ i .5)))))))
        ((>= i steps) (* sum width)))))

(define (multiply a b)
  (define (entry i j)
    (+ (* (vector-ref a (* 2 i)) (vector-ref b j))
       (* (vector-ref a (+ (* 2 i) 1)) (vector-ref b (+ j 2)))))
  (let ((c (make-vector 4)))
    (do ((k 0 (+ k 1))) ((= k 4) c)
      (vector-set! c k (entry (quotient k 2) (modulo k 2))))))

(define (fibonacci n)
  (let loop ((n n) (m '#(1 0 0 1)))
    (if (zero? n) (vector-ref m 1) (loop (- n 1) (multiply m '#(1 1 1 0))))))

(define volume (integrate (lambda (x) (* (acos -1) (- 1 (* x x)))) -1. 1. 50000))
(write (list (/ (round (* volume 1e4)) 1e4) (fibonacci 90)))
(newline)
;; Output: (4.1888 2880067194370816120)
